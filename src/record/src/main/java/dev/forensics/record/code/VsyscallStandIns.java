package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.arena.AgentMemory;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/** The vDSO's functions that a program gets in place of the vsyscall page's. They go on working after a detach. */
final class VsyscallStandIns {
    /** In the order of that page. */
    private static final List<String> FUNCTIONS = List.of("__vdso_gettimeofday", "__vdso_time", "__vdso_getcpu");

    private VsyscallStandIns() {}

    static void announce(ProcessMemory memory) {
        memory.maps().stream().filter(MapsEntry::isVdso).forEach(vdso -> {
            Map<String, Long> offsets = ElfImage.parse(ByteBuffer.wrap(memory.read(vdso.start(), (int) vdso.length())))
                    .map(ElfImage::dynamicFunctions)
                    .orElse(Map.of());
            ByteBuffer addresses = ProcessMemory.littleEndian(FUNCTIONS.size() * Long.BYTES);
            FUNCTIONS.stream()
                    .map(offsets::get)
                    .forEach(offset -> addresses.putLong(offset == null ? 0 : vdso.start() + offset));
            memory.write(AgentMemory.LOCAL + Abi.LOCAL_AT_VSYSCALL_STAND_INS, addresses.array());
        });
    }
}
