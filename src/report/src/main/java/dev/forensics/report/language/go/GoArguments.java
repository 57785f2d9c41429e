package dev.forensics.report.language.go;

import dev.forensics.report.language.dwarf.Datum;
import dev.forensics.report.process.ProcessView;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalLong;

/**
 * A frame's arguments where Go's own traces find them. The debug data forgets one that is not needed any more, and at a
 * panic hardly any is, but its copy above the return address stays.
 *
 * <p>One table lists the offset and size of each scalar part, with brackets around those of one argument. Another has a
 * bit for each part that came in a register, which says whether it has been stored by now.
 */
final class GoArguments {
    private static final int LAYOUT = 5;
    private static final int STORED = 6;
    private static final int STORED_INDEX = 3;

    private static final int END = 0xFF;
    private static final int OPEN = 0xFE;
    private static final int CLOSE = 0xFD;
    private static final int MORE = 0xFC;
    private static final int FIRST_OPERATOR = 0xF0;
    private static final int LONGEST_LAYOUT = 256;

    private GoArguments() {}

    /** In their order. There are none if the table leaves some out. */
    static List<Datum> of(GoTable table, ProcessView view, GoFrame.Compiled frame) {
        OptionalLong layout = frame.function().data(LAYOUT);
        OptionalLong stored = frame.function().data(STORED);
        int index = stored.isEmpty() ? 0 : frame.function().furtherValueAt(STORED_INDEX, frame.instruction());
        int firstInRegister = index <= 0 ? END : table.u8(stored.getAsLong());
        List<Datum> arguments = new ArrayList<>();
        BitSet known = new BitSet();
        int start = -1;
        int depth = 0;
        int registerParts = 0;
        for (int at = 0; layout.isPresent() && at < LONGEST_LAYOUT; at++) {
            int code = table.u8(layout.getAsLong() + at);
            if (code == END) {
                return arguments;
            } else if (code == MORE && depth == 0) {
                break;
            } else if (code < FIRST_OPERATOR) {
                int size = table.u8(layout.getAsLong() + ++at);
                int part = code < firstInRegister ? -1 : registerParts++;
                start = start < 0 ? code : start;
                if (part < 0 || (table.u8(stored.getAsLong() + index + part / 8) >> part % 8 & 1) != 0) {
                    known.set(code, code + size);
                }
            }
            depth += code == OPEN ? 1 : code == CLOSE ? -1 : 0;
            if (depth == 0) {
                BitSet own = start < 0 ? new BitSet() : known.get(start, Math.max(start, known.length()));
                arguments.add(Datum.inMemory(view, frame.base() + start).only(own));
                known.clear();
                start = -1;
            }
        }
        return List.of();
    }
}
