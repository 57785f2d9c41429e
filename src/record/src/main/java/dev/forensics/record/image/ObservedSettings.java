package dev.forensics.record.image;

import dev.forensics.agent.Abi;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.code.CodePatcher;
import dev.forensics.trace.syscall.AgentTable;
import dev.forensics.x86.cpu.XsaveComponents;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What sets apart a process that is injected only to be observed: it sees the real kernel and CPU, and so can never be
 * exact. All of it is in the process's own memory, where its children inherit it and any later recorder finds it.
 */
public final class ObservedSettings {
    private static final long SETTINGS = Abi.DATA_START + Abi.AGENT_DATA_AT_SETTINGS;
    private static final byte[] ROWS = AgentTable.encodeForObserving();
    private static final List<ObserveReason> LASTING =
            List.of(ObserveReason.CONFIGURED, ObserveReason.ASYNCHRONOUS_IO, ObserveReason.UNSUPPORTED);

    private ObservedSettings() {}

    /** Before the agent starts. */
    public static void apply(ProcessMemory memory, ObserveReason reason) {
        memory.writeOrThrow(SETTINGS + Abi.SETTINGS_AT_ROWS, ROWS);
        memory.writeLong(SETTINGS + Abi.SETTINGS_AT_HIDDEN_COMPONENTS, XsaveComponents.TILES);
        memory.writeInt(SETTINGS + Abi.SETTINGS_AT_TRAPS_GENERATED_CODE, 0);
        memory.writeInt(SETTINGS + Abi.SETTINGS_AT_ONLY_OBSERVES, 1);
        new AgentMemory(memory).setLocal(Abi.LOCAL_AT_LASTING_REASON, LASTING.indexOf(reason));
    }

    /** The vDSO stays as it is, and the agent reads clocks through the same entries as the program. */
    public static void shareVdso(ProcessMemory memory, MapsEntry vdso) {
        Map<String, Long> offsets = ElfImage.parse(ByteBuffer.wrap(memory.read(vdso.start(), (int) vdso.length())))
                .map(ElfImage::dynamicFunctions)
                .orElse(Map.of());
        new CodePatcher(memory, memory::write)
                .announceVdso(name -> Optional.ofNullable(offsets.get("__vdso_" + name))
                        .map(offset -> vdso.start() + offset)
                        .orElse(0L));
    }

    /** Why the process can never be exact, if it was injected so. */
    public static Optional<ObserveReason> reasonOf(ProcessMemory memory) {
        if (memory.readInt(SETTINGS + Abi.SETTINGS_AT_ONLY_OBSERVES) == 0) {
            return Optional.empty();
        }
        return Optional.of(
                LASTING.get(Math.floorMod(new AgentMemory(memory).local(Abi.LOCAL_AT_LASTING_REASON), LASTING.size())));
    }
}
