package dev.forensics.debug.probe;

import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.x86.code.Detour;
import dev.forensics.x86.code.Detour.Origin;
import dev.forensics.x86.code.Detour.Way;
import dev.forensics.x86.code.Patch;
import dev.forensics.x86.code.Probe;
import dev.forensics.x86.code.ProbePlanner;
import dev.forensics.x86.code.ScriptMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A process's code with the detours in it, which can be put in and taken out with a few writes.
 *
 * <p>A punned jump relies on the bytes after it, and the engine's own probes come and go among the same instructions. So
 * the detours are planned again, highest first, whenever the code around them has changed. One of the engine's jumps then
 * gets a detour too, which keeps its target. If it stands on a site, the site moves to that probe's copy of the
 * instruction, so that a hit still counts once.
 */
final class DetouredCode {
    /** A rewrite so far before a site may run a copy of it. */
    private static final int LEAD_IN_BYTES = 128;

    private static final int LONGEST_GAP = 2048;
    private static final int MOST_NEIGHBOURS = 3;

    /** A stretch of code, without the detours and with them. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Piece(long start, byte[] plain, byte[] detoured) {
        byte[] from(long pc) {
            int at = (int) (pc - start);
            return Arrays.copyOfRange(detoured, at, Math.min(detoured.length, at + Detour.CONTEXT_BYTES));
        }

        boolean contains(long pc) {
            return pc >= start && pc < start + plain.length;
        }

        void apply(long address, byte[] bytes) {
            int at = (int) (address - start);
            System.arraycopy(bytes, 0, detoured, at, Math.min(bytes.length, detoured.length - at));
        }
    }

    private record Wish(long pc, ByteBuffer code, int length, long entry, Way way) {}

    private final ReplayProcess process;
    private final ScriptMemory script;
    private final PadSpace pads;
    private final Map<Wish, Optional<Detour>> known = new HashMap<>();
    private final List<Piece> pieces = new ArrayList<>();
    private final Map<Long, Detour> byOrigin = new HashMap<>();
    private final Map<Long, Detour> byCopy = new HashMap<>();
    private Map<Long, Long> sites = Map.of();
    private List<Patch> bypasses = List.of();
    private List<Probe> probes = List.of();
    private boolean isPlanned;
    private boolean isIn;

    DetouredCode(ReplayProcess process, ScriptMemory script) {
        this.process = process;
        this.script = script;
        this.pads = new PadSpace(process);
    }

    /** {@code entries} are by site. {@code rewrites} are the recorder's that would run a copy of a site, and are undone. */
    void setSites(Map<Long, Long> entries, List<Patch> rewrites) {
        sites = entries;
        bypasses = rewrites;
        isPlanned = false;
    }

    void checkPads() {
        if (pads.clearIfOverlaid()) {
            known.clear();
            isPlanned = false;
        }
    }

    void putIn() {
        if (!isIn) {
            checkPads();
            if (!isPlanned
                    || !probes.equals(process.probes())
                    || !pieces.stream().allMatch(this::isUnchanged)) {
                plan();
            }
            pieces.forEach(piece -> process.memory().write(piece.start, piece.detoured));
            isIn = true;
        }
    }

    void takeOut() {
        if (isIn) {
            pieces.forEach(piece -> process.memory().write(piece.start, piece.plain));
            isIn = false;
        }
    }

    Optional<Detour> at(long pc) {
        return Optional.ofNullable(byOrigin.get(pc));
    }

    Optional<Detour> withCopyAt(long pc) {
        return Optional.ofNullable(byCopy.get(pc));
    }

    private boolean isUnchanged(Piece piece) {
        return Arrays.equals(process.memory().read(piece.start, piece.plain.length), piece.plain);
    }

    private void plan() {
        probes = List.copyOf(process.probes());
        NavigableMap<Long, Long> entries = new TreeMap<>(sites);
        Map<Long, Integer> jumps = new HashMap<>();
        for (Probe probe : probes) {
            long pc = probe.patch().position();
            Optional.ofNullable(entries.remove(pc)).ifPresent(entry -> entries.put(probe.continuePc(), entry));
            jumps.put(pc, probe.patch().replacement().length);
        }
        readPieces(entries);
        byOrigin.clear();
        byCopy.clear();
        for (Piece piece : pieces) {
            bypasses.stream()
                    .filter(patch -> piece.contains(patch.position()) && !jumps.containsKey(patch.position()))
                    .forEach(patch -> piece.apply(patch.position(), patch.original()));
            NavigableMap<Long, Long> inside =
                    new TreeMap<>(entries.subMap(piece.start, piece.start + piece.plain.length));
            jumps.keySet().stream().filter(piece::contains).forEach(pc -> inside.put(pc, Detour.NO_ENTRY));
            inside.descendingMap().forEach((pc, entry) -> lead(piece, pc, entry, jumps));
        }
        isPlanned = true;
    }

    private void readPieces(NavigableMap<Long, Long> entries) {
        pieces.clear();
        for (Long first = entries.ceilingKey(0L); first != null; ) {
            long site = first;
            var mapping = process.space().at(site).orElseThrow();
            long last = site;
            while ((first = entries.higherKey(last)) != null && first - last < LONGEST_GAP && mapping.contains(first)) {
                last = first;
            }
            long start = Math.max(mapping.start(), site - LEAD_IN_BYTES);
            long end = Math.min(mapping.end(), last + (MOST_NEIGHBOURS + 1L) * Detour.CONTEXT_BYTES);
            byte[] plain = process.memory().read(start, (int) (end - start));
            pieces.add(new Piece(start, plain, plain.clone()));
        }
    }

    private void lead(Piece piece, long pc, long entry, Map<Long, Integer> jumps) {
        Origin origin = originAt(piece, pc, entry);
        if (jumps.containsKey(pc)) {
            int at = (int) (pc - piece.start);
            byte[] asPlanned = Arrays.copyOfRange(piece.plain, at, at + origin.code().length);
            if (Arrays.equals(asPlanned, origin.code())) {
                return;
            }
            origin = new Origin(pc, origin.code(), jumps.get(pc), entry, asPlanned);
        } else if (!Detour.isPossible(origin.code())) {
            throw new ForensicsException(
                    "the instruction at 0x" + Long.toHexString(pc) + " cannot be probed; choose a place beside it");
        }
        if (!jump(piece, origin, Way.JUMP, jumps.containsKey(pc) ? 0 : MOST_NEIGHBOURS, jumps)) {
            use(
                    piece,
                    find(origin, Way.BREAKPOINT)
                            .orElseThrow(() -> new ForensicsException(
                                    "there is no room for a probe near 0x" + Long.toHexString(pc))));
        }
    }

    private static Origin originAt(Piece piece, long pc, long entry) {
        byte[] code = piece.from(pc);
        return new Origin(pc, code, ProbePlanner.instructionLength(code), entry, code);
    }

    /** If the bytes after the instruction allow no jump, the next instruction becomes a jump too, which changes them. */
    private boolean jump(Piece piece, Origin origin, Way way, int neighbours, Map<Long, Integer> jumps) {
        Optional<Detour> detour = find(origin, way);
        long next = origin.pc() + origin.length();
        if (detour.isEmpty()
                && neighbours > 0
                && Detour.isFollowed(origin.code())
                && piece.contains(next)
                && !byOrigin.containsKey(next)
                && !jumps.containsKey(next)
                && Detour.isPossible(piece.from(next))
                && jump(piece, originAt(piece, next, Detour.NO_ENTRY), Way.PREFIXED_JUMP, neighbours - 1, jumps)) {
            detour = find(originAt(piece, origin.pc(), origin.entry()), way);
        }
        detour.ifPresent(found -> use(piece, found));
        return detour.isPresent();
    }

    private Optional<Detour> find(Origin origin, Way way) {
        ByteBuffer both =
                ByteBuffer.allocate(2 * origin.code().length).put(origin.code()).put(origin.instruction());
        return known.computeIfAbsent(new Wish(origin.pc(), both.flip(), origin.length(), origin.entry(), way), wish -> {
            Optional<Detour> detour = Detour.plan(origin, way, script, pads);
            detour.ifPresent(planned -> process.memory().write(planned.pad(), planned.code()));
            return detour;
        });
    }

    private void use(Piece piece, Detour detour) {
        piece.apply(detour.patch().position(), detour.patch().replacement());
        byOrigin.put(detour.patch().position(), detour);
        byCopy.put(detour.copy(), detour);
    }
}
