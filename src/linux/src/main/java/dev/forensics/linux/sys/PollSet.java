package dev.forensics.linux.sys;

import dev.forensics.linux.sys.Kernel.Call;
import java.util.List;

/** A few descriptors that one thread waits for together. */
public record PollSet(List<Descriptor> files) {
    private static final int ENTRY_BYTES = 8;
    private static final short READABLE = 1;

    /** Until one of them can be read, or the time is over. */
    public void await(int timeoutMs) {
        NativeBuffer entries = NativeBuffer.arguments(ENTRY_BYTES * files.size());
        for (int i = 0; i < files.size(); i++) {
            entries.bytes()
                    .putInt(ENTRY_BYTES * i, files.get(i).number())
                    .putShort(ENTRY_BYTES * i + Integer.BYTES, READABLE);
        }
        Kernel.callToEnd(Call.POLL, entries.address(), files.size(), timeoutMs);
    }
}
