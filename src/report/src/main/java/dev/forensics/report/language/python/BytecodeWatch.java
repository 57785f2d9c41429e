package dev.forensics.report.language.python;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.python.PythonLayout.Field;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.x86.code.PointerStores;
import dev.forensics.x86.code.Script;
import dev.forensics.x86.code.ScriptMemory;
import dev.forensics.x86.code.Term;
import dev.forensics.x86.code.Term.Operator;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Lets a script see the lines and calls of Python code, as {@code sys.settrace} would, without a change to the bytecode.
 *
 * <p>The interpreter's loop stores its place in the frame before each instruction, and the script runs before each such
 * store. It looks the code object up in a table, and asks about one that it has not met. The answer is nothing, or a
 * <i>plan</i> whose marks say which instructions are hits.
 *
 * <pre>
 * table entry: | code object | check, since addresses are used again | plan | 8 |
 * plan:        | where its marks are | the caller's number | count of variables | each one's slot ... | marks |
 * </pre>
 */
public final class BytecodeWatch {
    private static final int ENTRY_BYTES = 32;
    private static final long FIRST_ENTRIES_BYTES = ENTRY_BYTES << 16;
    private static final int ENTRIES_BYTES = 16 << 20;
    private static final int LONGEST_CODE_BYTES = 1 << 22;
    private static final int PLAN_AT_SLOTS = 3 * Long.BYTES;

    // The marks of an instruction.
    private static final int HIT_FROM_EARLIER = 1;
    private static final int HIT_FROM_LATER = 2;
    private static final int LEADS_TO_NO_HIT = 4;
    // Below a slot's offset in the frame.
    private static final int IN_CELL = 1;
    private static final int MAY_BE_GLOBAL = 2;

    /** A code object that the script has met. */
    public final class Code {
        private final PythonCode code;

        private Code(PythonCode code) {
            this.code = code;
        }

        public String name() {
            return code.name().orElse("");
        }

        public String qualifiedName() {
            return code.heap()
                    .name(code.heap().word(code.address() + PythonCode.AT_NAME + Long.BYTES))
                    .orElse("");
        }

        public String file() {
            return code.file().orElse("");
        }

        public boolean isFunction() {
            return code.isFunction();
        }

        public List<String> arguments() {
            return code.variables().stream().limit(code.argumentCount()).toList();
        }

        /** A line of zero means its first. */
        public StackFrame place(int line) {
            return StackFrame.of(PythonRuntime.LANGUAGE, name(), file(), line == 0 ? code.lineOf(-1) : line);
        }

        /** For each time that it is called, or for a generator first resumed. */
        public Optional<byte[]> marksOfEntry() {
            byte[] marks = new byte[code.lines().length];
            int start = code.firstTraceable();
            if (start < 0 || start + 1 >= marks.length) {
                return Optional.empty();
            }
            Arrays.fill(marks, (byte) LEADS_TO_NO_HIT);
            marks[start] = 0;
            marks[start + 1] |= HIT_FROM_EARLIER;
            return Optional.of(marks);
        }

        /** Empty if it has no code on that line. */
        public Optional<byte[]> marksOfLine(int line) {
            int[] lines = code.lines();
            byte[] marks = new byte[lines.length];
            boolean isThere = false;
            // Before 3.13, the last instruction of one line may be fused with the first of the next.
            int ways = layout.isAtLeast(13) ? 1 : 2;
            for (int at = Math.max(0, code.firstTraceable() + 1), run = 0; at < lines.length; at++) {
                run = lines[at] == line ? run + 1 : 0;
                isThere |= run > 0;
                marks[at] =
                        (byte) (run == 0 ? 0 : HIT_FROM_LATER | LEADS_TO_NO_HIT | (run <= ways ? HIT_FROM_EARLIER : 0));
            }
            return isThere ? Optional.of(marks) : Optional.empty();
        }

        private long slotOf(String variable) {
            int index = code.variables().indexOf(variable);
            return index < 0
                    ? MAY_BE_GLOBAL
                    : (layout.of(Field.FRAME_SLOTS) + (long) Long.BYTES * index)
                            | (code.isInCell(index) ? IN_CELL : 0)
                            | (code.isFunction() ? 0 : MAY_BE_GLOBAL);
        }
    }

    /** What is to happen at the marked instructions of one code object. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Plan(byte[] marks, int number, List<String> variables) {}

    /** The frame at a hit, with the {@link Plan} of its code. */
    public final class Hit {
        private final Term frame;
        private final Term plan;

        private Hit(Term frame, Term plan) {
            this.frame = frame;
            this.plan = plan;
        }

        public Term number() {
            return plan.word(Long.BYTES);
        }

        public Term variableCount() {
            return plan.word(2 * Long.BYTES);
        }

        /** One of the plan's. Its name is for finding it among the globals. */
        public Term variable(Term index, Term name) {
            return ScriptedHeap.call(
                    variable, frame, plan.plus(index.times(Long.BYTES)).word(PLAN_AT_SLOTS), name);
        }
    }

    private final Script script;
    private final ElfModule module;
    private final PythonLayout layout;
    private final ScriptedHeap heap;
    private final long variable;

    private BytecodeWatch(Script script, ElfModule module, PythonLayout layout) {
        this.script = script;
        this.module = module;
        this.layout = layout;
        this.heap = new ScriptedHeap(script, module, layout);
        this.variable = script.routine(3, given -> emitVariable(given.get(0), given.get(1), given.get(2)));
    }

    /** Empty unless the reader is Python's. */
    public static Optional<BytecodeWatch> of(RuntimeReader reader, Script script) {
        return reader instanceof PythonReader python
                ? Optional.of(new BytecodeWatch(script, python.module(), python.layout()))
                : Optional.empty();
    }

    public ScriptedHeap heap() {
        return heap;
    }

    private void emitVariable(Term frame, Term slot, Term name) {
        Term offset = slot.masked(-Long.BYTES);
        Term value = script.let(offset.and(frame.plus(offset).word(0)));
        script.when(
                slot.masked(IN_CELL).and(value).and(heap.hasType(value, "PyCell_Type")),
                () -> script.set(value, value.word(PythonHeap.HEADER_BYTES)));
        for (Field scope : List.of(Field.FRAME_LOCALS, Field.FRAME_GLOBALS)) {
            Term dict = frame.word(layout.of(scope));
            script.when(
                    value.is(0)
                            .and(slot.masked(MAY_BE_GLOBAL))
                            .and(dict)
                            .and(ScriptedHeap.is(dict, PythonHeap.Kind.DICT)),
                    () -> script.set(value, heap.lookUp(dict, name)));
        }
        script.give(value);
    }

    /** The script's entry for each instruction of the interpreter. {@code onHit} emits what a hit does, and only once. */
    public Map<Long, Long> sites(Consumer<Hit> onHit) {
        long marked = script.routine(3, given -> emitMarked(given.get(0), given.get(1), given.get(2), onHit));
        long loop = module.address("_PyEval_EvalFrameDefault").orElse(0L);
        long fileOffset = module.image().fileOffsetOf(loop - module.bias()).orElse(0);
        Map<List<Term>, Long> entries = new HashMap<>();
        Map<Long, Long> sites = new HashMap<>();
        module.image().functionAt(fileOffset).stream()
                .flatMap(function ->
                        PointerStores.in(module.image(), function, layout.of(Field.FRAME_INSTRUCTION)).stream())
                .forEach(store -> sites.put(
                        loop + store.fileOffset() - fileOffset,
                        entries.computeIfAbsent(
                                List.of(store.structure(), store.value()),
                                unused -> script.entry(() -> emitLookUp(store.structure(), store.value(), marked)))));
        if (sites.isEmpty()) {
            throw new ForensicsException(
                    "the interpreter's loop in " + module.name() + " is not one that can be probed");
        }
        return sites;
    }

    private Term distance(Term pointer, Term code) {
        return pointer.minus(code).plus(-layout.of(Field.CODE_INSTRUCTIONS));
    }

    private long[] checkedFields() {
        return new long[] {PythonHeap.AT_LENGTH, PythonCode.AT_FILE, PythonCode.AT_NAME, PythonCode.AT_LINE_TABLE};
    }

    private static long firstEntry(ScriptMemory memory, long code) {
        return memory.tables() + (code & (FIRST_ENTRIES_BYTES - ENTRY_BYTES));
    }

    /** This runs for every instruction. The store may also be one into something that is no frame. */
    private void emitLookUp(Term frame, Term pointer, long marked) {
        Term code = script.let(frame.word(layout.of(Field.FRAME_CODE)));
        script.when(Term.of(LONGEST_CODE_BYTES).isBelow(distance(pointer, code)), script::leave);
        script.when(heap.hasType(code, "PyCode_Type").is(0), script::leave);
        Term entry = script.let(code.masked(FIRST_ENTRIES_BYTES - ENTRY_BYTES)
                .plus(script.memory().tables()));
        script.repeatWhile(
                entry.word(0).isNot(code).and(entry.word(0)), () -> script.set(entry, entry.plus(ENTRY_BYTES)));
        Term check = code.load(layout.of(Field.CODE_FIRST_LINE), Integer.BYTES);
        for (long field : checkedFields()) {
            check = check.times(31).plus(code.word(field));
        }
        script.when(check.isNot(entry.word(Long.BYTES)), () -> script.ask(code));
        Term plan = entry.word(2 * Long.BYTES);
        script.when(plan, () -> script.run(ScriptedHeap.call(marked, frame, pointer, plan)));
    }

    private void emitMarked(Term frame, Term pointer, Term plan, Consumer<Hit> onHit) {
        Term code = frame.word(layout.of(Field.FRAME_CODE));
        UnaryOperator<Term> markOf = instruction -> plan.word(0)
                .plus(distance(instruction, code).apply(Operator.SHIFT_RIGHT_SIGNED, 1))
                .load(0, 1);
        Term mark = script.let(markOf.apply(pointer));
        Term previous = frame.word(layout.of(Field.FRAME_INSTRUCTION));
        Term mayLeadToHit = markOf.apply(previous).masked(LEADS_TO_NO_HIT).is(0);
        Term operation = previous.load(0, 1);
        // RERAISE only puts the place of a failure back, and an await goes round without starting its line again.
        Term hasJumpedBack = operation
                .is(layout.of(Field.RERAISE))
                .is(0)
                .and(mayLeadToHit.or(operation
                        .is(layout.of(Field.JUMP_BACKWARD_NO_INTERRUPT))
                        .is(0)));
        script.when(
                new Term.Choice(
                        pointer.isBelow(previous),
                        mark.masked(HIT_FROM_LATER).and(hasJumpedBack),
                        mark.masked(HIT_FROM_EARLIER).and(mayLeadToHit)),
                () -> onHit.accept(new Hit(frame, plan)));
    }

    /** Answers the script's question about a code object. */
    public void describe(long address, ProcessView view, ProcessMemory tables, Function<Code, Optional<Plan>> planner) {
        Code code = new Code(new PythonCode(new PythonHeap(view, module, layout), address));
        long entry = firstEntry(script.memory(), address);
        for (long taken; (taken = tables.readLong(entry)) != 0 && taken != address; ) {
            entry += ENTRY_BYTES;
        }
        long check = view.readUnsigned(address + layout.of(Field.CODE_FIRST_LINE), Integer.BYTES);
        for (long field : checkedFields()) {
            check = check * 31 + view.readLong(address + field);
        }
        requireRoom(entry + 2 * ENTRY_BYTES - script.memory().tables(), ENTRIES_BYTES);
        long plan =
                planner.apply(code).map(wanted -> write(wanted, code, tables)).orElse(0L);
        tables.write(
                entry,
                ProcessMemory.littleEndian(ENTRY_BYTES)
                        .putLong(address)
                        .putLong(check)
                        .putLong(plan)
                        .array());
    }

    private long write(Plan plan, Code code, ProcessMemory tables) {
        long usedAt = script.memory().tables() + ENTRIES_BYTES;
        long used = tables.readLong(usedAt);
        long address = usedAt + Long.BYTES + used;
        // A frame that has not started stands before its first instruction.
        int marksAt = PLAN_AT_SLOTS + Long.BYTES * (plan.variables.size() + 1);
        ByteBuffer bytes = ProcessMemory.littleEndian(marksAt + plan.marks.length + Long.BYTES)
                .putLong(address + marksAt)
                .putLong(plan.number)
                .putLong(plan.variables.size());
        plan.variables.forEach(name -> bytes.putLong(code.slotOf(name)));
        requireRoom(ENTRIES_BYTES + Long.BYTES + used + bytes.capacity(), ScriptMemory.TABLE_BYTES);
        tables.write(address, bytes.put(marksAt, plan.marks).array());
        tables.writeLong(usedAt, used + bytes.capacity());
        return address;
    }

    private static void requireRoom(long needed, long room) {
        if (needed < 0 || needed > room) {
            throw new ForensicsException("the program makes too many code objects to be probed");
        }
    }
}
