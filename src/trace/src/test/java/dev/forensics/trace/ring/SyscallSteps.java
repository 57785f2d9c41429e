package dev.forensics.trace.ring;

import static dev.forensics.trace.syscall.SyscallNumbers.CHMOD;
import static dev.forensics.trace.syscall.SyscallNumbers.FALLOCATE;
import static dev.forensics.trace.syscall.SyscallNumbers.FSYNC;
import static dev.forensics.trace.syscall.SyscallNumbers.FTRUNCATE;
import static dev.forensics.trace.syscall.SyscallNumbers.LINKAT;
import static dev.forensics.trace.syscall.SyscallNumbers.MKDIR;
import static dev.forensics.trace.syscall.SyscallNumbers.OPENAT;
import static dev.forensics.trace.syscall.SyscallNumbers.PWRITE64;
import static dev.forensics.trace.syscall.SyscallNumbers.RENAME;
import static dev.forensics.trace.syscall.SyscallNumbers.RMDIR;
import static dev.forensics.trace.syscall.SyscallNumbers.UNLINK;
import static dev.forensics.trace.syscall.SyscallNumbers.WRITE;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.trace.syscall.SyscallTable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;

/**
 * Runs work on a thread that stops before each system call that changes a file, where a test may look at the disk or
 * make the call fail. It uses seccomp's user notification, so the code under test needs no hooks.
 */
final class SyscallSteps {
    private static final List<Integer> CHANGES =
            List.of(WRITE, PWRITE64, FTRUNCATE, FALLOCATE, FSYNC, MKDIR, RMDIR, RENAME, UNLINK, LINKAT, CHMOD);
    private static final int OPEN_READ_WRITE = 3;

    private static final int LOAD = 0x20;
    private static final int JUMP_IF_EQUAL = 0x15;
    private static final int JUMP_IF_SET = 0x45;
    private static final int RETURN = 0x06;
    private static final int THIRD_ARGUMENT = 32;
    private static final int ALLOW = 0x7fff0000;
    private static final int NOTIFY = 0x7fc00000;

    private static final int SET_NO_NEW_PRIVILEGES = 38;
    private static final long SET_FILTER = 1;
    private static final long NEW_LISTENER = 8;
    private static final long RECEIVE = 0xc0502100L;
    private static final long SEND = 0xc0182101L;
    private static final int CONTINUE = 1;
    private static final short READABLE = 1;

    /** Returns the call's error number, or zero to let it happen. */
    interface Judge {
        int before(int step, String call) throws IOException;
    }

    private SyscallSteps() {}

    /** Returns how many steps there were. */
    static int run(Callable<?> work, Judge judge) throws Exception {
        CompletableFuture<Long> opened = new CompletableFuture<>();
        FutureTask<?> task = new FutureTask<>(() -> opened.complete(listen()) && opened.join() >= 0 ? work.call() : 0);
        new Thread(task, "stepped").start();
        long listener = opened.get();
        assumeTrue(listener >= 0, "needs seccomp's user notification");
        int steps = 0;
        try {
            while (!task.isDone()) {
                steps += answer(listener, steps, judge) ? 1 : 0;
            }
        } finally {
            Kernel.call(Call.CLOSE, listener);
        }
        task.get();
        return steps;
    }

    private static long listen() {
        NativeBuffer program = NativeBuffer.arguments(512);
        ByteBuffer code = program.bytes().duplicate().order(program.bytes().order());
        code.position(16);
        add(code, LOAD, 0, 0, 0);
        for (int index = 0; index < CHANGES.size(); index++) {
            add(code, JUMP_IF_EQUAL, CHANGES.size() - index + 3, 0, CHANGES.get(index));
        }
        add(code, JUMP_IF_EQUAL, 0, 2, OPENAT);
        add(code, LOAD, 0, 0, THIRD_ARGUMENT);
        add(code, JUMP_IF_SET, 1, 0, OPEN_READ_WRITE);
        add(code, RETURN, 0, 0, ALLOW);
        add(code, RETURN, 0, 0, NOTIFY);
        code.putShort(0, (short) ((code.position() - 16) / Long.BYTES)).putLong(8, program.address() + 16);
        Kernel.call(Call.PRCTL, SET_NO_NEW_PRIVILEGES, 1);
        return NativeLibrary.getInstance(Platform.C_LIBRARY_NAME)
                .getFunction("syscall")
                .invokeLong(new Object[] {(long) SyscallNumbers.SECCOMP, SET_FILTER, NEW_LISTENER, program.address()});
    }

    private static void add(ByteBuffer code, int operation, int ifTrue, int ifFalse, int operand) {
        code.putShort((short) operation).put((byte) ifTrue).put((byte) ifFalse).putInt(operand);
    }

    /** False if no call came for a moment. */
    private static boolean answer(long listener, int step, Judge judge) throws IOException {
        NativeBuffer message = NativeBuffer.arguments(128);
        message.bytes().putInt(96, (int) listener).putShort(100, READABLE);
        Kernel.call(Call.POLL, message.address() + 96, 1, 10);
        if ((message.bytes().getShort(102) & READABLE) == 0
                || Kernel.call(Call.IOCTL, listener, RECEIVE, message.address()) < 0) {
            return false;
        }
        long id = message.bytes().getLong(0);
        int error = judge.before(step, SyscallTable.name(message.bytes().getInt(16)));
        NativeBuffer reply = NativeBuffer.arguments(24);
        reply.bytes().putLong(0, id).putInt(16, -error).putInt(20, error == 0 ? CONTINUE : 0);
        Kernel.call(Call.IOCTL, listener, SEND, reply.address());
        return true;
    }
}
