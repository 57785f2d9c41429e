package dev.forensics.linux.proc;

import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;

/**
 * Ways past a page's protection where /proc/PID/mem is none. From Linux 6.12, {@code proc_mem.force_override} can keep
 * that for the thread's tracer, or from everyone.
 */
final class ForcedAccess {
    static final boolean IS_RESTRICTED = !canWriteOwnCode();

    private static final int PEEK = 2;
    private static final int POKE = 5;
    private static final int SEIZE = 0x4206;
    private static final long POLL_NS = 20_000;

    private ForcedAccess() {}

    private static boolean canWriteOwnCode() {
        try (NativeBuffer page =
                NativeBuffer.map(Kernel.PAGE_BYTES, Kernel.PROT_READ, Kernel.MAP_PRIVATE | Kernel.MAP_ANONYMOUS, -1)) {
            return Descriptor.open("/proc/self/mem", Descriptor.READ_WRITE)
                    .map(own -> {
                        try (own) {
                            return own.write(page.address(), new byte[1], 0, 1);
                        }
                    })
                    .orElse(false);
        }
    }

    /**
     * Runs {@code work} as the tracer of a task, or as nobody's if it cannot be traced. A detach needs a stop, which
     * would cut the task's call short. So the tracer is a thread of its own, whose end lets the task go without one.
     */
    static void asTracerOf(int task, Runnable work) {
        int[] tracer = new int[1];
        Runnable traced = NativeBuffer.lendTo(() -> {
            tracer[0] = (int) Kernel.call(Call.GETTID);
            Kernel.call(Call.PTRACE, SEIZE, task, 0, 0);
            work.run();
        });
        try {
            CompletableFuture.runAsync(traced, job -> new Thread(job, "tracer of " + task).start())
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        } finally {
            while (Kernel.call(Call.TGKILL, Kernel.call(Call.GETPID), tracer[0], 0) == 0) {
                LockSupport.parkNanos(POLL_NS);
            }
        }
    }

    /** A word at a time, from a stopped tracee of this thread. Returns how many bytes could be read. */
    static int peek(int task, long address, byte[] into, int offset, int length) {
        NativeBuffer word = NativeBuffer.arguments(0);
        int done = 0;
        while (done < length
                && Kernel.call(Call.PTRACE, PEEK, task, (address + done) & -Long.BYTES, word.address()) == 0) {
            int skipped = (int) ((address + done) % Long.BYTES);
            int part = Math.min(length - done, Long.BYTES - skipped);
            word.bytes().get(skipped, into, offset + done, part);
            done += part;
        }
        return done;
    }

    /** The same for writing. Returns whether all was written. */
    static boolean poke(int task, long address, byte[] from, int offset, int length) {
        ByteBuffer word = ProcessMemory.littleEndian(Long.BYTES);
        for (int done = 0, part; done < length; done += part) {
            long at = (address + done) & -Long.BYTES;
            int skipped = (int) (address + done - at);
            part = Math.min(length - done, Long.BYTES - skipped);
            if (part < Long.BYTES && peek(task, at, word.array(), 0, Long.BYTES) < Long.BYTES) {
                return false;
            }
            word.put(skipped, from, offset + done, part);
            if (Kernel.call(Call.PTRACE, POKE, task, at, word.getLong(0)) != 0) {
                return false;
            }
        }
        return true;
    }
}
