package dev.forensics.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.Function;
import com.sun.jna.Platform;
import dev.forensics.linux.proc.ProcFiles;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Capabilities belong to a thread, and the threads that it starts inherit them. */
public final class Capabilities {
    public static final int CAP_SYS_ADMIN = 21;

    private static final int VERSION = 0x20080522;

    private Capabilities() {}

    public static boolean has(int capability) {
        return (ask("capget", new int[6])[capability / Integer.SIZE * 3] & 1 << capability) != 0;
    }

    /** The kernel shows a process's seccomp filters only to an administrator who has none. */
    public static boolean mayReadFilters() {
        return has(CAP_SYS_ADMIN)
                && ProcFiles.statusNumber((int) ProcessHandle.current().pid(), "Seccomp") == 0;
    }

    /** Runs the work on a thread that lacks these, a bit each. */
    public static <T> T without(long capabilities, Callable<T> work) throws InterruptedException, ExecutionException {
        FutureTask<T> run = new FutureTask<>(() -> {
            int[] sets = ask("capget", new int[6]);
            sets[0] &= (int) ~capabilities;
            sets[3] &= (int) ~(capabilities >> Integer.SIZE);
            ask("capset", sets);
            return work.call();
        });
        new Thread(run).start();
        return run.get();
    }

    /** The effective, permitted and inheritable sets: first their low halves, then their high ones. */
    private static int[] ask(String call, int[] sets) {
        Object[] arguments = {new int[] {VERSION, 0}, sets};
        assertThat(Function.getFunction(Platform.C_LIBRARY_NAME, call).invokeInt(arguments))
                .isZero();
        return sets;
    }
}
