package dev.forensics.linux.proc;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.List;

/** One of a process's limits. The numbers are unsigned. */
public record ResourceLimit(long soft, long hard) {
    private static final long UNLIMITED = -1;

    public enum Kind {
        DATA(2, "data size", "VmData"),
        ADDRESS_SPACE(9, "address space", "VmSize");

        private final int number;
        private final String label;
        private final String usageField;

        Kind(int number, String label, String usageField) {
            this.number = number;
            this.label = label;
            this.usageField = usageField;
        }

        public String label() {
            return label;
        }

        /** The field of /proc/PID/status that the kernel compares with the limit. */
        public String usageField() {
            return usageField;
        }
    }

    /** Unlimited if the process is gone. */
    public static ResourceLimit of(int pid, Kind kind) {
        NativeBuffer limit = NativeBuffer.arguments(0);
        if (Kernel.call(Call.PRLIMIT, pid, kind.number, 0, limit.address()) == 0) {
            return new ResourceLimit(limit.bytes().getLong(0), limit.bytes().getLong(Long.BYTES));
        }
        // That takes a capability even to read another user's.
        List<String> words = ProcFiles.wordsAfter("Max " + kind.label, ProcFiles.text(pid, "limits"));
        return words.size() < 2
                ? new ResourceLimit(UNLIMITED, UNLIMITED)
                : new ResourceLimit(parse(words.get(0)), parse(words.get(1)));
    }

    private static long parse(String word) {
        return word.equals("unlimited") ? UNLIMITED : Long.parseUnsignedLong(word);
    }

    public ResourceLimit plus(long bytes) {
        return new ResourceLimit(lesser(soft, UNLIMITED - bytes) + bytes, lesser(hard, UNLIMITED - bytes) + bytes);
    }

    public ResourceLimit atMost(long ceiling) {
        return new ResourceLimit(lesser(soft, ceiling), lesser(hard, ceiling));
    }

    private static long lesser(long a, long b) {
        return Long.compareUnsigned(a, b) < 0 ? a : b;
    }

    /** False if that is not permitted. */
    public boolean impose(int pid, Kind kind) {
        NativeBuffer limit = NativeBuffer.arguments(0);
        limit.bytes().putLong(0, soft).putLong(Long.BYTES, hard);
        return Kernel.call(Call.PRLIMIT, pid, kind.number, limit.address(), 0) == 0;
    }
}
