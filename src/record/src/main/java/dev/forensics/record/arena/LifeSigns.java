package dev.forensics.record.arena;

import dev.forensics.agent.Abi;

/** The words of the arena from which agents tell whether the recorder is worth waiting for (see patience.c). */
public final class LifeSigns {
    private static final long LONGEST_PRESENCE_NS = 3_600_000_000_000L;

    private final SharedWords words;

    LifeSigns(SharedWords words) {
        this.words = words;
    }

    public void beat() {
        words.addLong(Abi.ARENA_AT_HEARTBEAT, 1);
    }

    /** Saves the agents the wait that would tell them that the heartbeat has stopped. */
    public void announceSilence() {
        words.setLong(Abi.ARENA_AT_SILENT_HEARTBEAT, words.getLong(Abi.ARENA_AT_HEARTBEAT) + 1);
    }

    public void noteProgress() {
        words.addInt(Abi.ARENA_AT_PROGRESS, 1);
    }

    /** Tells a queue that moves from one long piece of work. */
    public void noteStep() {
        words.addInt(Abi.ARENA_AT_STEPS, 1);
        noteProgress();
    }

    /** For a wait that no agent can count, since there is none in the process yet. */
    public void chargeStall(long lateNs) {
        words.addLong(Abi.ARENA_AT_STALLS + Abi.STALLS_AT_DEBT_NS, lateNs);
    }

    /** Changes whenever an agent finds that the recorder gets too little CPU time. */
    public int slowFindings() {
        return words.getInt(Abi.ARENA_AT_STALLS + Abi.STALLS_AT_SLOW_FINDINGS);
    }

    public int pulse() {
        return words.getInt(Abi.ARENA_AT_PULSE);
    }

    /** Returns early if an agent asks for a heartbeat. The arena may be closed meanwhile. */
    public void awaitPulse(int seen, long timeoutNs) {
        words.sleep(Abi.ARENA_AT_PULSE, seen, timeoutNs);
    }

    public void askForBeat() {
        words.addAndWake(Abi.ARENA_AT_PULSE, 1);
    }

    public int presence() {
        return words.getInt(Abi.ARENA_AT_PRESENCE);
    }

    /** Sleeps where agents look for the recorder. The arena may be closed meanwhile. */
    public void bePresent(int seen) {
        words.sleep(Abi.ARENA_AT_PRESENCE, seen, LONGEST_PRESENCE_NS);
    }

    public boolean isPresent() {
        return words.hasSleeper(Abi.ARENA_AT_PRESENCE);
    }

    /** Ends both kinds of sleep. */
    public void wakeOwnThreads() {
        words.addAndWake(Abi.ARENA_AT_PRESENCE, Integer.MAX_VALUE);
        words.addAndWake(Abi.ARENA_AT_PULSE, Integer.MAX_VALUE);
    }
}
