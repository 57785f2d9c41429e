package dev.forensics.replay.engine;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCodec;
import dev.forensics.x86.code.Comparison;
import dev.forensics.x86.code.CountedLoop;
import dev.forensics.x86.code.Patch;
import dev.forensics.x86.code.StateComparisons;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A recorded moment, to be compared with a thread that stands at the same pc. Without vectors, only registers count. */
final class Fingerprint {
    private final Registers registers;
    private final @Nullable VectorState vectors;
    private final List<Event.Word> words;
    private final List<Event.Word> pageHashes;
    private final RegisterCheck check;

    Fingerprint(
            Registers registers,
            @Nullable VectorState vectors,
            List<Event.Word> words,
            List<Event.Word> pageHashes,
            RegisterCheck check) {
        this.registers = registers;
        this.vectors = vectors;
        this.words = words;
        this.pageHashes = new ArrayList<>(pageHashes);
        this.check = check;
    }

    long pc() {
        return registers.pc();
    }

    /** The words of code at the pc that the program has yet to generate. */
    List<Event.Word> missingCode(ReplayProcess process) {
        return words.stream()
                .filter(word -> isCode(word) && process.memory().readLong(word.address()) != word.value())
                .toList();
    }

    private boolean isCode(Event.Word word) {
        return word.address() % Long.BYTES == 0 && Math.abs(word.address() - pc()) <= 2 * Long.BYTES;
    }

    /** What a probe could compare, each with the value that the thread has now, where the two differ. */
    Map<Comparison, Long> differences(ReplayProcess process, ReplayThread thread, Registers actual) {
        Map<Comparison, Long> differing = new LinkedHashMap<>();
        StateComparisons.addFailed(registers, actual, differing);
        // A probe cannot compare the bytes that it stands in.
        List<Event.Word> compared = words.stream()
                .filter(word -> !isCode(word) && isReadable(process, word))
                .toList();
        int[] halves = process.memory()
                .readInts(2 * compared.size(), half -> compared.get(half / 2).address() + half % 2L * Integer.BYTES);
        for (int i = 0; i < compared.size(); i++) {
            Event.Word word = compared.get(i);
            long value = Integer.toUnsignedLong(halves[2 * i]) | (long) halves[2 * i + 1] << Integer.SIZE;
            if (value != word.value()) {
                differing.put(new Comparison.Word(word.address(), word.value()), value);
            }
        }
        if (vectors != null) {
            StateComparisons.addFailed(vectors, process.vectorsOf(thread), differing);
        }
        return differing;
    }

    /** The loop that the pc is in now, if a probe can pass over rounds of it. */
    @Nullable
    CountedLoop loop(ReplayProcess process) {
        Map<Long, Long> values = words.stream()
                .filter(word -> !isCode(word) && isReadable(process, word))
                .collect(Collectors.toMap(Event.Word::address, Event.Word::value, (one, other) -> one));
        // What is not mapped stays zero, and no loop that runs reaches there.
        byte[] code = new byte[2 * CountedLoop.REACH_BYTES];
        long start = pc() - CountedLoop.REACH_BYTES;
        int hole = process.space().at(start).isPresent() ? 0 : (int) (Kernel.pageStart(pc()) - start);
        process.memory().read(start + hole, code, hole, code.length - hole);
        return CountedLoop.around(registers, values, code).orElse(null);
    }

    private static boolean isReadable(ReplayProcess process, Event.Word word) {
        return process.space()
                .at(word.address())
                .filter(mapping -> mapping.protection() != 0)
                .isPresent();
    }

    List<Comparison> allRegisters() {
        return StateComparisons.of(registers);
    }

    /** The costly rest of the comparison. {@code probe} is the change that a probe has made to the code. */
    boolean matchesWholly(ReplayProcess process, ReplayThread thread, Registers actual, @Nullable Patch probe) {
        if (!check.matches(actual, registers)
                || (vectors != null
                        && process.vectorsOf(thread).firstDifference(vectors).isPresent())) {
            return false;
        }
        byte[] content = new byte[Math.min(pageHashes.size(), ProcessMemory.MAX_PAGES_PER_READ) * Kernel.PAGE_BYTES];
        // The page that differed last time comes first, and alone.
        for (int first = 0, count = 1;
                first < pageHashes.size();
                first += count, count = ProcessMemory.MAX_PAGES_PER_READ) {
            List<Event.Word> batch = pageHashes.subList(first, Math.min(pageHashes.size(), first + count));
            process.memory()
                    .readPages(batch.stream().mapToLong(Event.Word::address).toArray(), content);
            for (int i = 0; i < batch.size(); i++) {
                for (int at = 0; probe != null && at < probe.original().length; at++) {
                    long offset = probe.position() + at - batch.get(i).address();
                    if (offset >= 0 && offset < Kernel.PAGE_BYTES) {
                        content[i * Kernel.PAGE_BYTES + (int) offset] = probe.original()[at];
                    }
                }
                if (EventCodec.hashPage(content, i * Kernel.PAGE_BYTES)
                        != batch.get(i).value()) {
                    Collections.swap(pageHashes, 0, first + i);
                    return false;
                }
            }
        }
        return true;
    }
}
