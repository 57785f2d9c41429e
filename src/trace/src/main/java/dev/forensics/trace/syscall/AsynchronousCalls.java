package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.refused;
import static dev.forensics.trace.syscall.Row.special;
import static dev.forensics.trace.syscall.SyscallNumbers.IO_CANCEL;
import static dev.forensics.trace.syscall.SyscallNumbers.IO_DESTROY;
import static dev.forensics.trace.syscall.SyscallNumbers.IO_GETEVENTS;
import static dev.forensics.trace.syscall.SyscallNumbers.IO_PGETEVENTS;
import static dev.forensics.trace.syscall.SyscallNumbers.IO_SETUP;
import static dev.forensics.trace.syscall.SyscallNumbers.IO_SUBMIT;
import static dev.forensics.trace.syscall.SyscallNumbers.IO_URING_ENTER;
import static dev.forensics.trace.syscall.SyscallNumbers.IO_URING_REGISTER;
import static dev.forensics.trace.syscall.SyscallNumbers.IO_URING_SETUP;
import static dev.forensics.trace.syscall.SyscallNumbers.RSEQ;
import static dev.forensics.trace.syscall.SyscallNumbers.RSEQ_SLICE_YIELD;

import dev.forensics.linux.abi.Errno;
import java.util.List;

/** Interfaces through which the kernel changes memory at any time. */
final class AsynchronousCalls {
    private AsynchronousCalls() {}

    static List<Row> rows() {
        return List.of(
                refused(RSEQ, "rseq(pointer area, uint size, flags, flags signature)", Errno.ENOSYS)
                        .whenObserved(Handling.SPECIAL)
                        .note("The kernel would write to the area whenever the thread is preempted."),
                refused(RSEQ_SLICE_YIELD, "rseq_slice_yield()", Errno.ENOSYS)
                        .whenObserved(Handling.PLAIN)
                        .note("Needs rseq."),
                use(IO_URING_SETUP, "io_uring_setup(uint entries, out parameters)")
                        .fixed("parameters", Layout.IO_URING_PARAMS),
                use(IO_URING_ENTER, "io_uring_enter(fd, uint submit, uint complete, flags, pointer argument, size)")
                        .masksSignals("argument"),
                use(IO_URING_REGISTER, "io_uring_register(fd, uint operation, pointer argument, uint count)"),
                use(IO_SETUP, "io_setup(uint events, out context)").fixed("context", Layout.LONG),
                use(IO_DESTROY, "io_destroy(hex context)"),
                use(IO_SUBMIT, "io_submit(hex context, long count, pointer requests)"),
                use(IO_CANCEL, "io_cancel(hex context, pointer request, pointer event)"),
                use(IO_GETEVENTS, "io_getevents(hex context, long least, long count, out events, pointer timeout)")
                        .result("events", "count", Layout.IO_EVENT),
                use(
                                IO_PGETEVENTS,
                                "io_pgetevents(hex context, long least, long count, out events, pointer timeout, pointer mask)")
                        .result("events", "count", Layout.IO_EVENT)
                        .masksSignalsIndirectly("mask"));
    }

    private static Row use(int number, String signature) {
        return special(number, signature).asynchronousIo().note("`ENOSYS` under `allow-async-io: false`.");
    }
}
