package dev.forensics.report.language.dwarf;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What entries of one shape have in common. */
record Abbreviation(int tag, boolean hasChildren, List<Slot> slots) {
    private static final int MOST_SLOTS = 64;

    record Slot(int attribute, int form, long implicit) {}

    static Map<Long, Abbreviation> readTable(DwarfCursor in) {
        Map<Long, Abbreviation> table = new HashMap<>();
        for (long code = in.uleb(); code != 0; code = in.uleb()) {
            int tag = (int) in.uleb();
            boolean hasChildren = in.u8() != 0;
            table.put(code, new Abbreviation(tag, hasChildren, readSlots(in)));
        }
        return table;
    }

    private static List<Slot> readSlots(DwarfCursor in) {
        List<Slot> slots = new ArrayList<>();
        while (slots.size() < MOST_SLOTS) {
            int attribute = (int) in.uleb();
            int form = (int) in.uleb();
            if (attribute == 0) {
                return slots;
            }
            slots.add(new Slot(attribute, form, form == FormValue.IMPLICIT_CONSTANT ? in.sleb() : 0));
        }
        throw new DamagedDwarfException("an entry with too many attributes");
    }
}
