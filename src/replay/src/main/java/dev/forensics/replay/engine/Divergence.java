package dev.forensics.replay.engine;

/**
 * The first place at which a replay differed from its recording.
 *
 * @param event the number, in its process, of the event that was due
 * @param address the first differing byte of memory, or else where the thread stood
 * @param detail may quote names from the recorded program
 */
public record Divergence(int pid, int tid, long event, long address, String detail) {
    public String describe() {
        return String.format("process %d, thread %d, event %d, address 0x%x: %s", pid, tid, event, address, detail);
    }
}
