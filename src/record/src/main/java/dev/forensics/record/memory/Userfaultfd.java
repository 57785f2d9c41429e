package dev.forensics.record.memory;

import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.Optional;

/** A process's userfaultfd, in the mode in which the kernel lifts a page's write protection by itself. */
final class Userfaultfd implements AutoCloseable {
    private static final long API = 0xc018aa3fL;
    private static final long REGISTER = 0xc020aa00L;
    private static final long UNREGISTER = 0x8010aa01L;
    private static final long WRITE_PROTECT = 0xc018aa06L;
    private static final long API_VERSION = 0xaa;
    private static final long FEATURE_ASYNCHRONOUS_PROTECTION = 1 << 15;
    private static final long MODE_WRITE_PROTECT = 2;

    private final Descriptor file;

    private Userfaultfd(Descriptor file) {
        this.file = file;
    }

    /** Takes over the descriptor. Empty if the kernel lacks the mode. */
    static Optional<Userfaultfd> of(Descriptor file) {
        Userfaultfd faults = new Userfaultfd(file);
        if (faults.control(API, API_VERSION, FEATURE_ASYNCHRONOUS_PROTECTION, 0)) {
            return Optional.of(faults);
        }
        file.close();
        return Optional.empty();
    }

    boolean register(long start, long end) {
        return control(REGISTER, start, end - start, MODE_WRITE_PROTECT);
    }

    void unregister(long start, long end) {
        control(UNREGISTER, start, end - start, 0);
    }

    /** The pages count as written from here on. */
    void unprotect(long start, long end) {
        control(WRITE_PROTECT, start, end - start, 0);
    }

    private boolean control(long command, long first, long second, long third) {
        NativeBuffer request = NativeBuffer.arguments(32);
        request.bytes().putLong(0, first).putLong(8, second).putLong(16, third);
        return Kernel.call(Call.IOCTL, file.number(), command, request.address()) == 0;
    }

    @Override
    public void close() {
        file.close();
    }
}
