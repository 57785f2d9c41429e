package dev.forensics.record.process;

import dev.forensics.agent.Abi;
import dev.forensics.agent.Binaries;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.Arena;
import java.util.Arrays;
import java.util.Optional;

/** An agent that some other recorder put into a process, and that is still hooked. */
public final class EarlierAgent {
    private EarlierAgent() {}

    /** Every build may have layouts of its own, so the code is compared, and not only the arena's version. */
    private static boolean isOfThisBuild(ProcessMemory memory) {
        int start = (int) (Abi.STEP_PAD - Abi.TEXT_START) + Abi.STEP_PAD_BYTES;
        return Arrays.equals(
                memory.read(Abi.TEXT_START + start, Abi.TEXT_BYTES - start),
                Arrays.copyOfRange(Binaries.RECORDER.read(), start, Abi.TEXT_BYTES));
    }

    static void requireNone(int pid) {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            if (new AgentMemory(memory).isHooked()) {
                throw new ForensicsException(
                        "process " + pid
                                + " already has an agent, of another service, recorder or version. Detach it there, or restart it.");
            }
        }
    }

    public static Optional<Arena> openArena(int pid) {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            return memory.maps().stream()
                    .filter(entry -> entry.start() == Abi.ARENA_START
                            && entry.shared()
                            && entry.isWritable()
                            && new AgentMemory(memory).isHooked()
                            && isOfThisBuild(memory))
                    .findFirst()
                    .flatMap(entry -> Descriptor.open(entry.linkIn(pid), Descriptor.READ_WRITE))
                    .flatMap(Arena::adopt);
        }
    }
}
