package dev.forensics.linux.glibc;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongUnaryOperator;

/** An entry of the dynamic linker's list of loaded objects. Its namespace goes by the address of its {@code r_debug}. */
public record LinkMap(long address, long bias, long dynamic, long namespace) {
    private static final int MOST_OBJECTS = 1 << 14;
    private static final int MOST_NAMESPACES = 16;

    /** Offsets in {@code struct r_debug_extended} and {@code struct link_map}, from link.h. */
    private static final int R_MAP = 8;

    private static final int R_NEXT = 40;
    private static final int L_NAME = 8;
    private static final int L_LD = 16;
    private static final int L_NEXT = 24;

    /**
     * The program's own comes first.
     *
     * @param debugRecord the value of the program's DT_DEBUG, which is zero before the dynamic linker has started
     * @param words reads the program's memory, which may hold anything
     */
    public static List<LinkMap> all(long debugRecord, LongUnaryOperator words) {
        List<LinkMap> maps = new ArrayList<>();
        Set<Long> seen = new HashSet<>();
        long namespace = debugRecord;
        for (int i = 0; namespace != 0 && i < MOST_NAMESPACES; i++) {
            for (long at = words.applyAsLong(namespace + R_MAP);
                    at != 0 && seen.size() < MOST_OBJECTS && seen.add(at);
                    at = words.applyAsLong(at + L_NEXT)) {
                maps.add(new LinkMap(at, words.applyAsLong(at), words.applyAsLong(at + L_LD), namespace));
            }
            boolean isExtended = (int) words.applyAsLong(namespace) >= 2;
            namespace = isExtended ? words.applyAsLong(namespace + R_NEXT) : 0;
        }
        return maps;
    }

    /** The address of the pointer to the path by which the dynamic linker opened it. */
    public long nameAt() {
        return address + L_NAME;
    }
}
