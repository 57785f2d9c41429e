package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import java.util.Arrays;

/**
 * Keeps a process's threads from running while the recorder reads or changes it. The token does that too, but any
 * process of the service can spoil the token, and this is in private memory.
 *
 * <p>A thread says that it runs and then looks at the gate, and the recorder closes the gate and then looks who runs,
 * so one of them sees the other. A thread that waits past its deadline forces the gate, and runs free.
 */
public final class Gate {
    private final AgentMemory agent;
    private boolean isClosed;

    public Gate(AgentMemory agent) {
        this.agent = agent;
    }

    /** Whether a thread may be running program code. Injected threads do until they have all reached the agent. */
    public boolean hasRunners() {
        return agent.local(Abi.LOCAL_AT_HANDLERS_INSTALLED) == 0 || runningThreads() != 0;
    }

    /** A thread in an unknown call does not count, since it heeds the gate when it returns. */
    public int runningThreads() {
        // In this order, a holder that enters such a call meanwhile cannot cancel out another thread.
        int running = agent.local(Abi.LOCAL_AT_RUNNERS);
        int free = 0;
        for (int activity : agent.activities()) {
            free += activity == Abi.ACTIVITY_RUNS_FREE || activity == Abi.ACTIVITY_KEEPS_PAGES_CLOSED ? 1 : 0;
            running -= activity == Abi.ACTIVITY_HOLDS_IN_UNKNOWN_CALL && running != 0 ? 1 : 0;
        }
        return running + free;
    }

    /** Whether a thread is in a call that may write anywhere, at any time. */
    public boolean hasUnknownCall() {
        return Arrays.stream(agent.activities())
                .anyMatch(activity -> activity == Abi.ACTIVITY_PARKED_IN_UNKNOWN_CALL
                        || activity == Abi.ACTIVITY_HOLDS_IN_UNKNOWN_CALL);
    }

    /** True if no thread is inside any more. */
    public boolean close() {
        setClosed(true);
        return !hasRunners() && !isForced();
    }

    /** Runs {@code work} if the thread that waits for an answer is the only one inside. */
    public boolean whileOnlyAskerRuns(Runnable work) {
        boolean wasClosed = isClosed;
        setClosed(true);
        try {
            boolean isAlone = runningThreads() == 1 && !isForced();
            if (isAlone) {
                work.run();
            }
            return isAlone;
        } finally {
            setClosed(wasClosed);
        }
    }

    public void open() {
        setClosed(false);
    }

    private void setClosed(boolean closed) {
        if (closed != isClosed) {
            isClosed = closed;
            agent.setLocal(Abi.LOCAL_AT_GATE_IS_CLOSED, closed ? 1 : 0);
        }
    }

    public boolean isForced() {
        return agent.local(Abi.LOCAL_AT_GATE_IS_FORCED) != 0;
    }

    /** Makes threads that have forced the gate heed it, and their group, again. */
    public void repair() {
        agent.setLocal(Abi.LOCAL_AT_GATE_IS_CLOSED, isClosed ? 1 : 0);
        agent.setLocal(Abi.LOCAL_AT_GATE_IS_FORCED, 0);
    }
}
