package dev.forensics.record;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.util.Arrays;
import java.util.List;

/**
 * Sees that a recorded command can never go on: each of its threads waits, with no timeout, for a futex that only
 * another of them could wake, or for a recorded child. The agent's own waits all have timeouts.
 */
public final class DeadlockWatch {
    /** The threads are not read at one instant, so the picture must hold for a while, with no event. */
    private static final long CONFIRMATION_NS = 200_000_000;

    private static final int FUTEX_OPERATION_MASK = 0x7f;
    private static final int FUTEX_WAIT = 0;
    private static final int FUTEX_WAIT_BITSET = 9;
    private static final int FUTEX_PRIVATE = 128;
    private static final int WORDS_OF_A_CALL = 7;

    private final ServiceRecorder recorder;
    private long eventsWhenStuck = -1;
    private long stuckSinceNs;

    public DeadlockWatch(ServiceRecorder recorder) {
        this.recorder = recorder;
    }

    /** To be asked again and again. */
    public boolean seesDeadlock() {
        RecorderStatus status = recorder.status();
        List<Integer> pids = status.pids();
        long events = status.events() + status.modes().observedEvents();
        if (pids.isEmpty() || !pids.stream().allMatch(DeadlockWatch::waitsForGood)) {
            eventsWhenStuck = -1;
            return false;
        }
        if (events != eventsWhenStuck) {
            eventsWhenStuck = events;
            stuckSinceNs = System.nanoTime();
        }
        return System.nanoTime() - stuckSinceNs >= CONFIRMATION_NS
                && pids.stream().noneMatch(pid -> expectsTimer(pid) || hasUnrecordedChild(pid, pids));
    }

    private static boolean waitsForGood(int pid) {
        return ProcFiles.threads(pid).stream()
                .allMatch(tid -> TaskStat.of(tid)
                        .filter(stat -> stat.hasEnded() || (stat.state() == 'S' && isEndlessWait(pid, tid)))
                        .isPresent());
    }

    private static boolean isEndlessWait(int pid, int tid) {
        String[] words = ProcFiles.text(tid, "syscall").strip().split(" ", -1);
        if (words.length < WORDS_OF_A_CALL) {
            return false;
        }
        int number = Integer.parseInt(words[0]);
        long[] arguments = Arrays.stream(words, 1, WORDS_OF_A_CALL)
                .mapToLong(word -> Long.parseUnsignedLong(word.substring("0x".length()), 16))
                .toArray();
        if (number != SyscallNumbers.FUTEX) {
            return number == SyscallNumbers.WAIT4 || number == SyscallNumbers.WAITID;
        }
        long operation = arguments[1] & FUTEX_OPERATION_MASK;
        return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)
                && arguments[3] == 0
                && ((arguments[1] & FUTEX_PRIVATE) != 0 || !isOpenToOutsiders(pid, arguments[0]));
    }

    /** Shared anonymous memory is only inherited. */
    private static boolean isOpenToOutsiders(int pid, long address) {
        return MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .anyMatch(entry -> entry.contains(address)
                        && entry.shared()
                        && !entry.path().startsWith("/dev/zero"));
    }

    /** A handler could end the wait. Nothing shows whether an alarm is set, and the agent has timers of its own. */
    private static boolean expectsTimer(int pid) {
        boolean hasOwnTimer = ProcFiles.text(pid, "timers")
                .lines()
                .anyMatch(line -> line.startsWith("signal:") && !line.startsWith("signal: " + Signals.SIGSTKFLT + "/"));
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            long action = AgentMemory.LOCAL + Abi.LOCAL_AT_ACTIONS + (Signals.SIGALRM - 1L) * Abi.SIGNAL_ACTION_SIZE;
            return hasOwnTimer || memory.readLong(action) > 1;
        } catch (ForensicsException ended) {
            return true;
        }
    }

    private static boolean hasUnrecordedChild(int pid, List<Integer> recorded) {
        return ProcFiles.allProcesses().stream()
                .filter(other -> !recorded.contains(other))
                .flatMap(other -> TaskStat.of(other).stream())
                .anyMatch(stat -> stat.parent() == pid && !stat.hasProcessEnded());
    }
}
