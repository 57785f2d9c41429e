package dev.forensics.report.language.v8;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * What a version of V8 does not export. A major version of Node keeps its V8.
 *
 * @param opcodes of {@link Translation}, in the order of their numbers, each with its count of operands
 */
record V8Version(int node, int major, int minor, String opcodes) {
    static final String KNOWN = "Node.js 18, 20, 22 and 24";

    private static final String NUMBERS = "int:1 other:1 other:1 ";
    private static final String BIGINTS = "other:1 other:1 other:1 other:1 ";
    private static final String LAST_VALUES = "literal:1 other:1 tagged:1 other:1 uint:1 feedback:2";

    private static final List<V8Version> ALL = List.of(
            new V8Version(
                    18,
                    10,
                    2,
                    "frame:2 other:1 other:0 begin:3 other:1 bool:1 frame:3 object:1 frame:3 other:1 double:1 other:1"
                            + " other:1 other:1 other:1 " + NUMBERS + "function:5 builtin:3 builtin:3 frame:4 "
                            + LAST_VALUES),
            new V8Version(
                    20,
                    11,
                    3,
                    "other:1 other:0 begin:3 begin:3 other:1 bool:1 frame:3 object:1 frame:3 other:1 double:1 other:1"
                            + " other:1 other:1 frame:2 other:1 " + NUMBERS + BIGINTS
                            + "function:5 function:3 builtin:3 builtin:3 frame:4 other:0 " + LAST_VALUES + " repeat:1"),
            new V8Version(
                    22,
                    12,
                    4,
                    "function:5 function:3 builtin:3 builtin:3 frame:2 frame:1 frame:3 frame:4 frame:3 frame:2 other:1"
                            + " other:0 begin:3 begin:3 other:1 bool:1 object:1 other:1 double:1 other:1 other:1 other:1"
                            + " other:1 other:1 other:1 " + NUMBERS + BIGINTS + "other:0 " + LAST_VALUES + " repeat:1"),
            new V8Version(
                    24,
                    13,
                    6,
                    "function:6 function:4 builtin:3 builtin:3 frame:2 frame:1 frame:3 frame:4 frame:3 frame:3 frame:3"
                            + " other:1 other:0 other:0 begin:3 begin:3 other:1 bool:1 object:1 pair:0 other:1 double:1"
                            + " other:1 other:1 other:1 other:1 other:1 other:1 other:1 other:1 " + NUMBERS + BIGINTS
                            + "other:0 " + LAST_VALUES + " repeat:1"));

    /** A column for each of {@link #ALL}. */
    private static final String CONSTANTS = """
            InstructionStream.header                  128  16  32  32
            Code.deoptimization_data                   16  16   8   8
            Code.positions                             24  24  16  16
            Code.flags                                 48  48  48  52
            Code.instruction_size                      40  56  52  56
            BytecodeArray.source_positions             32  32  24  24
            EmbeddedData.entry_size                    28  32  12  12
            SafepointTable.length                       0   0   0   4
            SafepointTable.header                       8   8   8  12
            MaglevSafepointTable.header                16  16  16  16
            DeoptimizationDataLiteralArrayIndex         2   2   2   3
            DeoptimizationDataSharedFunctionInfoIndex   6   6   6   7
            DeoptimizationDataInliningPositionsIndex    7   7   7   8
            DeoptimizationDataFirstEntryIndex          11  11  11  12
            Translation.has_raw_opcodes                 0   1   1   1
            SharedFunctionInfo.script                  32  32  32  40
            Script.source_url                         104 112 112 112
            ScopeInfo.flags                            12  12  12   8
            ScopeInfo.fixed_position                    0   0   0  32
            ScopeInfo.module_words                      0   0   1   1
            ScopeType.function                          2   2   2   4
            ScopeType.script                            4   4   4   0
            JSDate.has_bare_value                       0   0   0   1
            CallSiteInfo.function                      16  16  24  24
            CallSiteInfo.computed_bit                   6   6   7   7
            """;

    /** Named like the exported ones in {@link V8Layout}. */
    Map<String, Integer> constants() {
        int column = 1 + ALL.indexOf(this);
        return CONSTANTS
                .lines()
                .map(line -> line.split(" +"))
                .collect(Collectors.toMap(row -> row[0], row -> Integer.valueOf(row[column])));
    }

    static Optional<V8Version> of(int major, int minor) {
        return ALL.stream()
                .filter(version -> version.major == major && version.minor == minor)
                .findFirst();
    }
}
