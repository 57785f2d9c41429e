package dev.forensics.report.language.python;

import static dev.forensics.report.language.python.PythonHeap.AT_LENGTH;
import static dev.forensics.report.language.python.PythonHeap.HEADER_BYTES;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.report.language.python.PythonHeap.Kind;
import dev.forensics.report.language.python.PythonLayout.Field;
import dev.forensics.report.process.ElfModule;
import dev.forensics.x86.code.Script;
import dev.forensics.x86.code.Term;
import dev.forensics.x86.code.Term.Operator;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * What {@link PythonHeap} reads from outside, as routines of a script that runs inside the replayed process. Each term
 * is an object's address, or zero for one that is not there. No code of the program runs, so a property is not called.
 */
public final class ScriptedHeap {
    static final int AT_ELEMENTS = 24;

    private static final int TYPE_AT_ORDER = 344;
    private static final int DESCRIPTOR_AT_MEMBER = 40;
    private static final int OBJECT_OR_NONE_MEMBER = 6;
    private static final int MOST_ENTRIES = 1 << 24;

    final Script script;
    final PythonLayout layout;
    private final ElfModule module;
    private final long number;
    private final long equal;
    private final long find;
    private final long ownKeys;
    private final long ownValues;
    private final long element;
    private final long attribute;

    ScriptedHeap(Script script, ElfModule module, PythonLayout layout) {
        this.script = script;
        this.module = module;
        this.layout = layout;
        number = script.routine(1, given -> emitNumber(given.get(0)));
        equal = script.routine(2, given -> emitEqual(given.get(0), given.get(1)));
        find = script.routine(
                3,
                given -> eachItem(
                        given.get(0),
                        given.get(1),
                        (key, value) -> script.when(call(equal, key, given.get(2)), () -> script.give(value))));
        ownKeys = script.routine(1, given -> emitOwnItems(given.get(0), true));
        ownValues = script.routine(1, given -> emitOwnItems(given.get(0), false));
        element = script.routine(2, given -> emitElement(given.get(0), given.get(1)));
        attribute = script.routine(2, given -> emitAttribute(given.get(0), given.get(1)));
    }

    static Term call(long routine, Term... arguments) {
        return new Term.Call(routine, List.of(arguments));
    }

    /** Of an object that the interpreter exports. */
    long exported(String name) {
        return module.address(name).orElse(-1L);
    }

    static Term typeOf(Term object) {
        return object.word(PythonHeap.AT_TYPE);
    }

    private static Term hasFlag(Term type, long flag) {
        return type.word(PythonHeap.TYPE_AT_FLAGS).masked(flag);
    }

    static Term is(Term object, Kind kind) {
        return hasFlag(typeOf(object), kind.flag());
    }

    Term hasType(Term object, String exportedType) {
        return typeOf(object).is(exported(exportedType));
    }

    static Term sizeOf(Term object) {
        return object.word(AT_LENGTH);
    }

    static Term widthOf(Term text) {
        return text.load(32, 1).bits(2, 3, false);
    }

    Term charactersOf(Term text) {
        Term state = text.load(32, 1);
        Term compact = text.plus(layout.of(Field.COMPACT_TEXT));
        return new Term.Choice(
                state.masked(0x20),
                new Term.Choice(state.masked(0x40), text.plus(layout.of(Field.ASCII_TEXT)), compact),
                compact.word(0));
    }

    Term isNegative(Term integer) {
        return layout.isAtLeast(12)
                ? sizeOf(integer).masked(3).is(2)
                : sizeOf(integer).apply(Operator.LESS, 0);
    }

    Term digitsOf(Term integer) {
        Term size = sizeOf(integer);
        return layout.isAtLeast(12)
                ? size.apply(Operator.SHIFT_RIGHT, 3)
                : new Term.Choice(isNegative(integer), Term.of(0).minus(size), size);
    }

    /** Of a list or a tuple. */
    static Term elementsOf(Term sequence) {
        return new Term.Choice(is(sequence, Kind.LIST), sequence.word(AT_ELEMENTS), sequence.plus(AT_ELEMENTS));
    }

    /** Of an int with at most two digits. */
    private void emitNumber(Term integer) {
        Term value = script.let(Term.of(0));
        script.count(
                digitsOf(integer),
                digit -> script.set(
                        value,
                        value.plus(integer.plus(digit.times(Integer.BYTES))
                                .load(AT_ELEMENTS, Integer.BYTES)
                                .apply(Operator.SHIFT_LEFT, digit.times(PythonHeap.DIGIT_BITS)))));
        script.give(new Term.Choice(isNegative(integer), Term.of(0).minus(value), value));
    }

    private Term isSmallInteger(Term object) {
        return is(object, Kind.INT).and(digitsOf(object).isBelow(Term.of(3)));
    }

    private void emitEqual(Term one, Term other) {
        script.when(one.is(other), () -> script.give(Term.of(1)));
        script.when(
                isSmallInteger(one).and(isSmallInteger(other)),
                () -> script.give(call(number, one).is(call(number, other))));
        script.when(
                is(one, Kind.STR)
                        .and(is(other, Kind.STR))
                        .and(sizeOf(one).is(sizeOf(other)))
                        .and(widthOf(one).is(widthOf(other))),
                () -> {
                    Term first = script.let(charactersOf(one));
                    Term second = script.let(charactersOf(other));
                    Term bytes = script.let(sizeOf(one).apply(Operator.MULTIPLY, widthOf(one)));
                    script.count(
                            bytes,
                            at -> script.when(
                                    first.plus(at)
                                            .load(0, 1)
                                            .isNot(second.plus(at).load(0, 1)),
                                    () -> script.give(Term.of(0))));
                    script.give(Term.of(1));
                });
    }

    /** Instances of one class share their keys, and then have their values apart. */
    void eachItem(Term keys, Term values, BiConsumer<Term, Term> body) {
        script.when(keys, () -> {
            Term hasHashes = keys.load(10, 1).is(0);
            Term stride = script.let(hasHashes.plus(2).times(Long.BYTES));
            Term first = script.let(keys.plus(32)
                    .plus(Term.of(1).apply(Operator.SHIFT_LEFT, keys.load(9, 1)))
                    .plus(hasHashes.times(Long.BYTES)));
            script.count(keys.word(24).atMost(MOST_ENTRIES), index -> {
                Term entry = script.let(first.plus(index.apply(Operator.MULTIPLY, stride)));
                Term value = script.let(new Term.Choice(
                        values,
                        values.plus(index.times(Long.BYTES)).word(layout.of(Field.SPLIT_VALUES)),
                        entry.word(Long.BYTES)));
                script.when(value.and(entry.word(0)), () -> body.accept(entry.word(0), value));
            });
        });
    }

    static Term keysOf(Term dict) {
        return dict.and(dict.word(32));
    }

    static Term valuesOf(Term dict) {
        return dict.and(dict.word(40));
    }

    Term ownKeysOf(Term object) {
        return call(ownKeys, object);
    }

    Term ownValuesOf(Term object) {
        return call(ownValues, object);
    }

    private void emitOwnItems(Term object, boolean wantsKeys) {
        Term type = script.let(typeOf(object));
        Term dict = script.let(Term.of(0));
        Term offset = type.word(PythonHeap.TYPE_AT_DICT_OFFSET);
        script.when(
                Term.of(0).apply(Operator.LESS, offset),
                () -> script.set(dict, object.plus(offset).word(0)));
        script.when(hasFlag(type, PythonHeap.HAS_MANAGED_DICT), () -> {
            script.set(dict, object.word(-24));
            Term values = script.let(
                    layout.isAtLeast(13)
                            ? hasFlag(type, PythonHeap.HAS_INLINE_VALUES)
                                    .and(object.load(HEADER_BYTES + 3, 1))
                                    .and(object.plus(HEADER_BYTES))
                            : layout.isAtLeast(12) ? dict.masked(1).and(dict.plus(1)) : object.word(-32));
            script.when(values, () -> script.give(wantsKeys ? type.word(layout.of(Field.TYPE_SHARED_KEYS)) : values));
        });
        script.give(wantsKeys ? keysOf(dict) : valuesOf(dict));
    }

    /** The dict may be zero. */
    Term lookUp(Term dict, Term key) {
        return call(find, keysOf(dict), valuesOf(dict), key);
    }

    private void emitElement(Term of, Term key) {
        script.when(of.and(key).is(0), () -> script.give(Term.of(0)));
        script.when(is(of, Kind.DICT), () -> script.give(lookUp(of, key)));
        script.when(is(of, Kind.LIST).or(is(of, Kind.TUPLE)).and(isSmallInteger(key)), () -> {
            Term index = script.let(call(number, key).plus(isNegative(key).and(sizeOf(of))));
            script.give(index.isBelow(sizeOf(of))
                    .and(elementsOf(of).plus(index.times(Long.BYTES)).word(0)));
        });
        script.fail();
    }

    private void emitAttribute(Term of, Term name) {
        script.when(of.is(0), () -> script.give(Term.of(0)));
        Term found = script.let(call(find, ownKeysOf(of), ownValuesOf(of), name));
        Term order = script.let(new Term.Choice(is(of, Kind.TYPE), of, typeOf(of)).word(TYPE_AT_ORDER));
        script.count(found.is(0).and(sizeOf(order)), index -> {
            Term base = order.plus(index.times(Long.BYTES)).word(AT_ELEMENTS);
            script.set(found, lookUp(base.word(PythonHeap.TYPE_AT_DICT), name));
        });
        script.when(
                found.and(hasType(found, "PyMemberDescr_Type"))
                        .and(is(of, Kind.TYPE).is(0)),
                () -> {
                    Term member = script.let(found.word(DESCRIPTOR_AT_MEMBER));
                    Term kind = member.load(8, Integer.BYTES);
                    script.when(
                            kind.is(PythonHeap.OBJECT_MEMBER).or(kind.is(OBJECT_OR_NONE_MEMBER)),
                            () -> script.give(of.plus(member.word(16)).word(0)));
                });
        script.give(found);
    }

    /** Of a dict, a list or a tuple. Any other object makes the script fail. */
    public Term element(Term of, Term key) {
        return call(element, of, key);
    }

    public Term attribute(Term of, String name) {
        return call(attribute, of, text(name));
    }

    /** Puts the length of a built-in collection or text, and fails for any other object. */
    public void putLength(Term of) {
        Term object = script.let(of);
        Term isSet = hasType(object, "PySet_Type").or(hasType(object, "PyFrozenSet_Type"));
        long sized = Kind.STR.flag() | Kind.BYTES.flag() | Kind.LIST.flag() | Kind.TUPLE.flag() | Kind.DICT.flag();
        script.when(
                isSet.or(hasFlag(typeOf(object), sized))
                        .or(hasType(object, "PyByteArray_Type"))
                        .is(0),
                script::fail);
        script.put(new Term.Choice(isSet, object.word(AT_ELEMENTS), sizeOf(object)));
    }

    /** A str that only the script has. */
    public Term text(String value) {
        int[] characters = value.codePoints().toArray();
        int widest = value.codePoints().max().orElse(0);
        int width = widest > 0xffff ? 4 : widest > 0xff ? 2 : 1;
        int start = (int) layout.of(Field.COMPACT_TEXT);
        ByteBuffer object = header(
                        "PyUnicode_Type", characters.length, start + width * characters.length + Integer.BYTES)
                .put(32, (byte) (0x20 | width << 2));
        for (int index = 0; index < characters.length; index++) {
            object.putInt(start + width * index, characters[index]);
        }
        return script.constant(object.array());
    }

    /** An int that only the script has. */
    public Term integer(long value) {
        long size = Math.abs(value);
        int digits = (Long.SIZE - Long.numberOfLeadingZeros(size) + PythonHeap.DIGIT_BITS - 1) / PythonHeap.DIGIT_BITS;
        long tag = layout.isAtLeast(12)
                ? (long) digits << 3 | (1 - Long.signum(value))
                : (long) digits * Long.signum(value);
        ByteBuffer object =
                header("PyLong_Type", tag, AT_ELEMENTS + digits * Integer.BYTES).position(AT_ELEMENTS);
        for (int digit = 0; digit < digits; digit++) {
            object.putInt((int) (size >>> (digit * PythonHeap.DIGIT_BITS)) & ((1 << PythonHeap.DIGIT_BITS) - 1));
        }
        return script.constant(object.array());
    }

    private ByteBuffer header(String type, long size, int bytes) {
        return ProcessMemory.littleEndian(bytes)
                .putLong(PythonHeap.AT_TYPE, exported(type))
                .putLong(AT_LENGTH, size);
    }
}
