package dev.forensics.debug.travel;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.trace.Decoder;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.RewriteJournal;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.code.Patch;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Sees through the recorder's changes to a process's code. Jumps to trampolines are listed in the journal at the end of
 * each trampoline area, and traps show as an {@code int} where the file has something else.
 */
final class OriginalCode {

    private static final int LONGEST_PATCH = RewriteJournal.LONGEST_PATCH;
    private static final int LONGEST_LEAD_IN = 7 * LONGEST_PATCH;

    private final ReplayProcess process;
    private final ProcessMemory memory;
    private final IncidentFile file;
    private final NavigableMap<Long, Patch> patches = new TreeMap<>();
    private final Set<Long> areas = new HashSet<>();
    private final Set<Long> paddings = new HashSet<>();

    OriginalCode(ReplayProcess process, IncidentFile file, List<Long> checkpointedAreas) {
        this.process = process;
        this.memory = process.memory();
        this.file = file;
        Set<Long> candidates = new HashSet<>(checkpointedAreas);
        for (Mapping mapping : process.space().mappings()) {
            if (mapping.kind() == Mapping.Kind.ANONYMOUS
                    && mapping.length() == Abi.TRAMPOLINE_AREA_BYTES
                    && mapping.protection() == (Kernel.PROT_READ | Kernel.PROT_EXEC)) {
                candidates.add(mapping.start());
            }
        }
        candidates.forEach(this::readJournal);
    }

    /** An entry counts only while its replacement is in place, which also rules out areas that merely look alike. */
    private void readJournal(long area) {
        for (Patch patch : new RewriteJournal(memory, area, Abi.TRAMPOLINE_AREA_BYTES).read()) {
            long address = patch.position();
            byte[] replacement = patch.replacement();
            if (replacement.length > 1
                    && process.space().at(address).isPresent()
                    && Arrays.equals(memory.read(address, replacement.length), replacement)) {
                patches.put(address, patch);
                areas.add(area);
                Encodings.shortJumpTarget(address, replacement).ifPresent(paddings::add);
            }
        }
    }

    static boolean isAgent(long address) {
        return address >= Abi.AGENT_START && address < Abi.AGENT_END;
    }

    boolean isTrampoline(long address) {
        return paddings.contains(address)
                || areas.stream().anyMatch(area -> address >= area && address < area + Abi.TRAMPOLINE_AREA_BYTES);
    }

    /** Whether no instruction of the running code begins here, because of a rewrite. */
    boolean isCovered(long address) {
        Map.Entry<Long, Patch> below = patches.lowerEntry(address);
        return isTrampoline(address)
                || (below != null && address < below.getKey() + below.getValue().original().length);
    }

    /** The rewrite of the instruction at an address, if the original does the same in replay. The vDSO's do not. */
    Optional<Patch> undoableAt(long pc) {
        return Optional.ofNullable(patches.get(pc))
                .filter(patch -> !paddings.contains(pc)
                        && process.space()
                                .at(pc)
                                .filter(mapping -> mapping.kind() == Mapping.Kind.FILE)
                                .isPresent());
    }

    /** The rewrites whose trampolines may run a copy of the instruction at an address. */
    List<Patch> bypassing(long pc) {
        return patches.subMap(pc - LONGEST_LEAD_IN, pc).keySet().stream()
                .flatMap(address -> undoableAt(address).stream())
                .toList();
    }

    /** Shorter than asked where the program's memory ends. */
    byte[] read(long address, int length) {
        if (address < 0 || address >= Decoder.ADDRESS_LIMIT) {
            return new byte[0];
        }
        List<Mapping> parts = process.space().within(address, address + length);
        long end = process.space().reach(address, address + length);
        byte[] bytes = memory.read(address, (int) (end - address));
        for (Mapping part : parts) {
            if (part.kind() == Mapping.Kind.FILE && part.isExecutable()) {
                hideTraps(part, address, bytes);
            }
        }
        for (Patch patch : patches.subMap(address - LONGEST_PATCH, end).values()) {
            overlay(patch.position(), patch.original(), address, bytes);
        }
        return bytes;
    }

    private void hideTraps(Mapping part, long address, byte[] bytes) {
        // A trap may begin just before the part, or end just after it.
        Mapping wider = part.withBounds(part.start() - (part.start() % Kernel.PAGE_BYTES == 0 ? 0 : 1), part.end());
        byte[] present = memory.read(wider.start(), (int) wider.length());
        byte[] stored = new byte[present.length + 1];
        file.file(wider.backing()).read(wider.offset(), stored, 0, stored.length);
        for (int at = 0; at < present.length; at++) {
            if (Encodings.isTrap(present, at) && !Encodings.isTrap(stored, at)) {
                overlay(wider.start() + at, Arrays.copyOfRange(stored, at, at + Encodings.TRAP_BYTES), address, bytes);
            }
        }
    }

    private static void overlay(long from, byte[] original, long address, byte[] bytes) {
        for (int i = 0; i < original.length; i++) {
            long at = from + i - address;
            if (at >= 0 && at < bytes.length) {
                bytes[(int) at] = original[i];
            }
        }
    }
}
