package dev.forensics.record;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.Arena;
import java.util.Optional;

/** An agent that some other recorder put into a process, and that is still hooked. */
final class LeftAgent {
    private LeftAgent() {}

    private static boolean isHooked(ProcessMemory memory) {
        AgentMemory agent = new AgentMemory(memory);
        return agent.isPresent() && agent.local(Abi.LOCAL_AT_MAY_START) != 0 && agent.local(Abi.LOCAL_AT_HAS_LEFT) == 0;
    }

    static void requireNone(int pid) {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            if (isHooked(memory)) {
                throw new ForensicsException(
                        "process " + pid
                                + " already has an agent, of another service, recorder or version. Detach it there, or restart it.");
            }
        }
    }

    static Optional<Arena> openArena(int pid) {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            return memory.maps().stream()
                    .filter(entry -> entry.start() == Abi.ARENA_START
                            && entry.shared()
                            && entry.isWritable()
                            && isHooked(memory))
                    .findFirst()
                    .flatMap(entry -> Descriptor.open(mapFile(pid, entry), Descriptor.READ_WRITE))
                    .flatMap(Arena::adopt);
        }
    }

    private static String mapFile(int pid, MapsEntry entry) {
        return "/proc/" + pid + "/map_files/" + Long.toHexString(entry.start()) + "-" + Long.toHexString(entry.end());
    }
}
