package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.arena.AgentMemory;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;

/** Code that must outlast the agent. It goes among the trampolines, which stay after a detach. */
public final class ResidentCode {
    private static final int ALIGNMENT = 16;

    private ResidentCode() {}

    /** Finds an earlier copy if there is one. Empty if the process has no area with room. The stream is not told. */
    public static OptionalLong install(ProcessMemory memory, byte[] code) {
        for (long start : new AgentMemory(memory).trampolineAreas()) {
            TrampolineArea area = new TrampolineArea(memory, start);
            byte[] used = memory.read(start, (int) Math.min(area.nextCodeAddress() - start, Abi.TRAMPOLINE_AREA_BYTES));
            for (int at = 0; at + code.length <= used.length; at += ALIGNMENT) {
                if (Arrays.equals(used, at, at + code.length, code, 0, code.length)) {
                    return OptionalLong.of(start + at);
                }
            }
            if (area.canServe(start, code.length)) {
                long address = area.nextCodeAddress();
                area.add(code, List.of());
                area.install(memory::write);
                return Arrays.equals(memory.read(address, code.length), code)
                        ? OptionalLong.of(address)
                        : OptionalLong.empty();
            }
        }
        return OptionalLong.empty();
    }
}
