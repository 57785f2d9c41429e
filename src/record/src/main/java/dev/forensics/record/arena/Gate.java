package dev.forensics.record.arena;

import dev.forensics.agent.Abi;

/**
 * Keeps a process's threads from running while the recorder reads or changes it. The token does that too, but any
 * process of the service can spoil the token, and this is in private memory.
 *
 * <p>A thread counts itself in and then looks at the gate, and the recorder closes the gate and then looks at the count,
 * so one of them sees the other. A thread that waits past its deadline forces the gate, and runs unrecorded.
 */
public final class Gate {
    private final AgentMemory agent;
    private boolean isClosed;

    public Gate(AgentMemory agent) {
        this.agent = agent;
    }

    /** Whether a thread may be running program code. Injected threads do until they have all reached the agent. */
    public boolean hasRunners() {
        return agent.local(Abi.LOCAL_AT_HANDLERS_INSTALLED) == 0 || agent.local(Abi.LOCAL_AT_RUNNERS) != 0;
    }

    /** True if no thread is inside any more. */
    public boolean close() {
        setClosed(true);
        return !hasRunners() && !isForced();
    }

    /** Runs {@code work} if the thread that waits for an answer is the only one inside. */
    public void whileOnlyAskerRuns(Runnable work) {
        boolean wasClosed = isClosed;
        setClosed(true);
        try {
            if (agent.local(Abi.LOCAL_AT_RUNNERS) == 1 && !isForced()) {
                work.run();
            }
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
