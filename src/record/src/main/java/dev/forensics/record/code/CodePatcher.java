package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.code.Patch;
import dev.forensics.x86.code.SyscallRewriter;
import dev.forensics.x86.code.VdsoRewrite;
import dev.forensics.x86.code.VdsoRewriter;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Every change to one process's code, and its undoing. No thread of the process may be running program code. */
public final class CodePatcher {
    private static final int VDSO_TRAMPOLINE_BYTES = 1024;
    private static final Map<String, Integer> VDSO_FUNCTIONS = Map.of(
            "clock_gettime", Abi.VDSO_CLOCK_GETTIME,
            "gettimeofday", Abi.VDSO_GETTIMEOFDAY,
            "time", Abi.VDSO_TIME,
            "getcpu", Abi.VDSO_GETCPU,
            "clock_getres", Abi.VDSO_CLOCK_GETRES);

    private final ProcessMemory memory;
    private final AgentMemory agent;
    private final CodeWriter writer;

    public CodePatcher(ProcessMemory memory, CodeWriter writer) {
        this.memory = memory;
        this.agent = new AgentMemory(memory);
        this.writer = writer;
    }

    /** Does nothing where the traps are already set. */
    public void setTraps(MapsEntry mapping, CodeFile code) {
        List<Patch> traps = trapsIn(mapping, code);
        if (mayAnyBeDue(traps)) {
            new PatchedPages(memory).addOfFile(traps, mapping, code);
            apply(traps);
        }
    }

    /** In one call, since each return to exactness asks this of every library in every process, and in its pause. */
    private boolean mayAnyBeDue(List<Patch> patches) {
        int[] starts =
                memory.readInts(patches.size(), index -> patches.get(index).position());
        return IntStream.range(0, starts.length).anyMatch(index -> {
            byte[] original = patches.get(index).original();
            byte[] start = ProcessMemory.littleEndian(Integer.BYTES)
                    .putInt(starts[index])
                    .array();
            int length = Math.min(original.length, start.length);
            return Arrays.equals(original, 0, length, start, 0, length);
        });
    }

    public void removeTraps(MapsEntry mapping, CodeFile code) {
        apply(reversed(trapsIn(mapping, code)));
    }

    private static List<Patch> reversed(List<Patch> patches) {
        return patches.stream()
                .map(patch -> new Patch(patch.position(), patch.replacement(), patch.original()))
                .toList();
    }

    private static List<Patch> trapsIn(MapsEntry mapping, CodeFile code) {
        long distance = mapping.start() - mapping.offset();
        return code.traps().stream()
                .filter(trap -> mapping.contains(trap.position() + distance))
                .map(trap -> new Patch(trap.position() + distance, trap.original(), trap.replacement()))
                .toList();
    }

    /** Each only where its original stands by then. */
    private void apply(List<Patch> patches) {
        Predicate<Patch> isDue =
                patch -> Arrays.equals(memory.read(patch.position(), patch.original().length), patch.original());
        if (patches.stream().anyMatch(isDue)) {
            memory.forcing(() -> {
                for (Patch patch : patches) {
                    if (isDue.test(patch)) {
                        writer.write(patch.position(), patch.replacement());
                    }
                }
            });
        }
    }

    private void install(TrampolineArea area, byte[] code, List<Patch> patches) {
        memory.forcing(() -> area.install(code, patches, writer));
    }

    private static Optional<TrampolineArea> areaFor(ProcessMemory memory, long site, int bytes) {
        return new AgentMemory(memory)
                .trampolineAreas().stream()
                        .map(start -> new TrampolineArea(memory, start))
                        .filter(area -> area.canServe(site, bytes))
                        .findFirst();
    }

    public static boolean hasRoomNear(ProcessMemory memory, long site) {
        return areaFor(memory, site, SyscallRewriter.MAX_TRAMPOLINE_BYTES).isPresent();
    }

    /** A site that cannot be rewritten safely stays as it is. */
    public void rewriteCall(long site, MapsEntry mapping, CodeFile code) {
        long fileOffset = site - mapping.start() + mapping.offset();
        areaFor(memory, site, SyscallRewriter.MAX_TRAMPOLINE_BYTES)
                .ifPresent(area -> SyscallRewriter.plan(
                                code.elf(), fileOffset, site, memory::read, area.nextCodeAddress(), Abi.SYSCALL_ENTRY)
                        .ifPresent(plan -> {
                            new PatchedPages(memory).addOfFile(plan.patches(), mapping, code);
                            install(area, plan.trampoline(), plan.patches());
                        }));
    }

    /** The size is cleared last, so a rewrite that was cut short does not count. */
    public boolean isRewritten(MapsEntry vdso) {
        return agent.local(Abi.LOCAL_AT_NATIVE_VDSO_BYTES) == 0 && hasPatchesIn(vdso);
    }

    private boolean hasPatchesIn(MapsEntry vdso) {
        return agent.trampolineAreas().stream()
                .flatMap(start -> new TrampolineArea(memory, start).journal().stream())
                .anyMatch(patch -> vdso.contains(patch.position()));
    }

    public boolean hasRoomForVdso(MapsEntry vdso) {
        return areaFor(memory, vdso.start(), VDSO_TRAMPOLINE_BYTES).isPresent();
    }

    /** False if there is no room near the vDSO. */
    public boolean rewriteVdso(MapsEntry vdso) {
        Optional<TrampolineArea> area = areaFor(memory, vdso.start(), VDSO_TRAMPOLINE_BYTES);
        if (area.isPresent() && !isRewritten(vdso)) {
            if (hasPatchesIn(vdso)) {
                undoRewrites();
            }
            byte[] image = memory.read(vdso.start(), (int) vdso.length());
            VdsoRewrite plan = VdsoRewriter.plan(image, vdso.start(), area.get().nextCodeAddress(), Abi.VDSO_ENTRY);
            new PatchedPages(memory).addOfVdso(plan.patches());
            install(area.get(), plan.trampoline(), plan.patches());
            announceVdso(name -> plan.originals().getOrDefault(name, 0L));
            agent.setLocal(Abi.LOCAL_AT_NATIVE_VDSO_BYTES, 0);
        }
        return isRewritten(vdso);
    }

    /** Tells the agent where it can call the vDSO's own code for each function, or 0. */
    public void announceVdso(ToLongFunction<String> addressOf) {
        VDSO_FUNCTIONS.forEach((name, place) -> memory.writeLong(
                AgentMemory.LOCAL + Abi.LOCAL_AT_VDSO + (long) place * Long.BYTES, addressOf.applyAsLong(name)));
    }

    /** The trampolines stay, since a thread may still be in one. */
    public void undoRewrites() {
        List<Long> threadPcs =
                agent.threads().stream().map(thread -> thread.registers().pc()).toList();
        for (long start : agent.trampolineAreas()) {
            TrampolineArea area = new TrampolineArea(memory, start);
            apply(reversed(removable(area.journal(), threadPcs)));
            area.clearJournal(writer);
        }
    }

    /** The jumps in padding stay too if a thread stands at one, since it would run on into the next function. */
    static List<Patch> removable(List<Patch> journal, List<Long> threadPcs) {
        Set<Long> padding = journal.stream()
                .filter(patch -> patch.replacement().length == 2 && patch.replacement()[0] == Encodings.SHORT_JUMP)
                .map(patch -> patch.position() + 2 + patch.replacement()[1])
                .collect(Collectors.toSet());
        return Collections.disjoint(padding, threadPcs)
                ? journal
                : journal.stream()
                        .filter(patch -> !padding.contains(patch.position()))
                        .toList();
    }
}
