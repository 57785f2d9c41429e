package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.x86.code.CallRoute;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.code.OutsideInstruction;
import dev.forensics.x86.code.Patch;
import dev.forensics.x86.code.Rewrite;
import dev.forensics.x86.code.SyscallRewriter;
import dev.forensics.x86.code.VdsoRewrite;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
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
    public void setTraps(MappedCode code) {
        List<Patch> traps = code.traps();
        if (traps.isEmpty() || !(mayAnyBeDue(traps.subList(0, 1)) || mayAnyBeDue(traps))) {
            return;
        }
        if (traps.stream().anyMatch(OutsideInstruction::isVsyscallTrap)) {
            VsyscallStandIns.announce(memory);
        }
        CodePages pages = new CodePages(memory);
        new PatchedPages(memory).add(traps, page -> code.canDrop(pages, page)).publish();
        Map<Long, List<Patch>> dueByPage = new LinkedHashMap<>();
        for (Patch trap : traps) {
            if (pages.hasOriginal(trap)) {
                dueByPage
                        .computeIfAbsent(Kernel.pageStart(trap.position()), page -> new ArrayList<>())
                        .add(trap);
            }
        }
        if (!dueByPage.isEmpty()) {
            memory.forcing(() -> dueByPage.values().forEach(due -> writeTraps(due, code, pages)));
        }
    }

    /** Bytes that are not the file's may be a tracer's breakpoint, which must not come back once it is removed. */
    private void writeTraps(List<Patch> traps, MappedCode code, CodePages pages) {
        long start = traps.get(0).position();
        Patch last = traps.get(traps.size() - 1);
        int length = (int) (last.position() - start) + last.replacement().length;
        boolean isUntouched = code.isAsInFile(pages, start, length);
        traps.forEach(pages::note);
        if (isUntouched) {
            writer.writeTogether(start, pages.read(start, length), traps);
        } else {
            traps.forEach(trap -> writer.write(trap.position(), trap.replacement()));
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
        apply(reversed(new MappedCode(mapping, code).traps()));
    }

    private static List<Patch> reversed(List<Patch> patches) {
        return patches.stream()
                .map(patch -> new Patch(patch.position(), patch.replacement(), patch.original()))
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

    private void install(TrampolineArea area) {
        memory.forcing(() -> area.install(writer));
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

    /** Returns the route that it has taken. A site that cannot be rewritten safely stays as it is. */
    public Optional<CallRoute> rewriteCall(long site, MappedCode code) {
        Optional<CallRoute> route = areaFor(memory, site, SyscallRewriter.MAX_TRAMPOLINE_BYTES)
                .flatMap(area -> SyscallRewriter.plan(
                        code.file().elf(),
                        code.offsetOf(site),
                        site,
                        memory::read,
                        area.nextCodeAddress(),
                        Abi.SYSCALL_ENTRY))
                .map(Rewrite::route);
        route.ifPresent(found -> rewriteCalls(List.of(found), code));
        return route;
    }

    /** Leaves out those for which the way is not free, or the first one's area has no room. */
    public void rewriteCalls(List<CallRoute> routes, MappedCode code) {
        if (!routes.isEmpty()) {
            areaFor(memory, code.addressOf(routes.get(0).site()), SyscallRewriter.MAX_TRAMPOLINE_BYTES)
                    .ifPresent(area -> rewriteCalls(routes, code, area));
        }
    }

    private void rewriteCalls(List<CallRoute> routes, MappedCode code, TrampolineArea area) {
        CodePages pages = new CodePages(memory);
        PatchedPages patchedPages = new PatchedPages(memory);
        for (CallRoute route : routes) {
            long site = code.addressOf(route.site());
            if (area.canServe(site, SyscallRewriter.MAX_TRAMPOLINE_BYTES)) {
                route.follow(site, pages, area.nextCodeAddress(), Abi.SYSCALL_ENTRY)
                        .ifPresent(rewrite -> {
                            patchedPages.add(rewrite.patches(), page -> code.canDrop(pages, page));
                            rewrite.patches().forEach(pages::note);
                            area.add(rewrite.trampoline(), rewrite.patches());
                        });
            }
        }
        patchedPages.publish();
        install(area);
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
        if (area.isEmpty() || isRewritten(vdso)) {
            return isRewritten(vdso);
        }
        if (hasPatchesIn(vdso)) {
            undoRewrites();
        }
        byte[] image = memory.read(vdso.start(), (int) vdso.length());
        VdsoRewrite plan = VdsoPlans.of(image, vdso.start(), area.get().nextCodeAddress());
        new PatchedPages(memory).add(plan.patches(), page -> true).publish();
        area.get().add(plan.trampoline(), plan.patches());
        install(area.get());
        announceVdso(name -> plan.originals().getOrDefault(name, 0L));
        agent.setLocal(Abi.LOCAL_AT_NATIVE_VDSO_BYTES, 0);
        return !plan.patches().isEmpty();
    }

    /** Tells the agent where it can call the vDSO's own code for each function, or 0. */
    public void announceVdso(ToLongFunction<String> addressOf) {
        ByteBuffer addresses = ProcessMemory.littleEndian(VDSO_FUNCTIONS.size() * Long.BYTES);
        VDSO_FUNCTIONS.forEach((name, place) -> addresses.putLong(place * Long.BYTES, addressOf.applyAsLong(name)));
        memory.write(AgentMemory.LOCAL + Abi.LOCAL_AT_VDSO, addresses.array());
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
