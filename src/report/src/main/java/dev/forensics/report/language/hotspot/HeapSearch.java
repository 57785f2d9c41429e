package dev.forensics.report.language.hotspot;

import dev.forensics.trace.checkpoint.Mapping;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** Finds exceptions by their headers, also those that are garbage. */
final class HeapSearch {
    private static final long MOST_BYTES = 2L << 30;
    private static final int STEP = 1 << 20;
    private static final int MOST_FOUND = 20_000;

    /** The low bits of the mark of an object that a collector has copied elsewhere. */
    private static final int FORWARDED = 3;

    private HeapSearch() {}

    /** Those with a backtrace. None if it cannot find them all, since a caller may conclude from what is missing. */
    static List<JavaObject> throwables(Jvm jvm) {
        long reserved = jvm.global("Universe::_collectedHeap") + jvm.number("CollectedHeap::_reserved");
        long start = jvm.pointer(reserved, "MemRegion::_start");
        long end = start + Jvm.WORD * jvm.pointer(reserved, "MemRegion::_word_size");
        List<Mapping> committed = jvm.view.mappings().stream()
                .filter(mapping -> mapping.protection() != 0 && mapping.end() > start && mapping.start() < end)
                .toList();
        if (!jvm.isHeapReadable()
                || committed.stream()
                                .mapToLong(mapping -> mapping.end() - mapping.start())
                                .sum()
                        > MOST_BYTES) {
            return List.of();
        }
        long[] headers = jvm
                .wellKnown("Object")
                .directSubclass(Throwables.THROWABLE)
                .map(LoadedClass::family)
                .orElse(Set.of())
                .stream()
                .mapToLong(jvm::headerOfClass)
                .sorted()
                .toArray();
        long mask = jvm.isOn("UseCompressedClassPointers") ? 0xFFFF_FFFFL : -1;
        List<JavaObject> found = new ArrayList<>();
        for (Mapping mapping : committed) {
            for (long at = mapping.start(); at < mapping.end(); at += STEP) {
                LongBuffer words = ByteBuffer.wrap(jvm.view.read(at, (int) Math.min(STEP, mapping.end() - at)))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .asLongBuffer();
                for (int index = 0; index < words.limit(); index++) {
                    long word = words.get(index) & mask;
                    long object = at + Jvm.WORD * (index - 1L);
                    if (word != 0
                            && Arrays.binarySearch(headers, word) >= 0
                            && (jvm.view.readLong(object) & FORWARDED) != FORWARDED) {
                        jvm.objectAt(object)
                                .filter(each -> !Backtrace.of(each, 1).frames().isEmpty())
                                .ifPresent(found::add);
                    }
                }
                if (found.size() > MOST_FOUND) {
                    return List.of();
                }
            }
        }
        return found;
    }
}
