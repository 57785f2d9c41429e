package dev.forensics.report.language.python;

import static dev.forensics.report.language.python.ScriptedHeap.call;
import static dev.forensics.report.language.python.ScriptedHeap.is;
import static dev.forensics.report.language.python.ScriptedHeap.sizeOf;

import dev.forensics.report.language.python.PythonHeap.Kind;
import dev.forensics.x86.code.Script;
import dev.forensics.x86.code.ScriptLog;
import dev.forensics.x86.code.Term;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** {@link PythonRepr} in two halves: a script copies an object into its log, and the text is written from there. */
public final class ScriptedRepr {
    private static final int DEEPEST = 2;
    private static final int MOST_ELEMENTS = 10;
    private static final int LONGEST_TEXT = 200;
    private static final int MOST_DIGITS = 16;
    private static final List<String> SINGLETONS = List.of("None", "True", "False");

    // An object in the log begins with one of these, or with the index of a singleton.
    private static final int MISSING = 3;
    private static final int STR = 4;
    private static final int BYTES = 5;
    private static final int INT = 6;
    private static final int FLOAT = 7;
    private static final int LIST = 8;
    private static final int TUPLE = 9;
    private static final int DICT = 10;
    private static final int CLASS = 11;
    private static final int INSTANCE = 12;
    // Among a collection's parts.
    private static final int END = 13;
    private static final int CUT = 14;

    private final ScriptedHeap heap;
    private final Script script;
    private final long put;

    public ScriptedRepr(ScriptedHeap heap) {
        this.heap = heap;
        this.script = heap.script;
        this.put = script.nextRoutine();
        script.routine(2, given -> emit(given.get(0), given.get(1)));
    }

    public void put(Term object) {
        script.run(call(put, object, Term.of(DEEPEST)));
    }

    private void putCase(Term condition, int tag, Runnable rest) {
        script.when(condition, () -> {
            script.put(Term.of(tag));
            rest.run();
            script.give(Term.of(0));
        });
    }

    private void emit(Term object, Term depth) {
        putCase(object.is(0), MISSING, () -> {});
        for (String name : SINGLETONS) {
            putCase(object.is(heap.exported("_Py_" + name + "Struct")), SINGLETONS.indexOf(name), () -> {});
        }
        putCase(is(object, Kind.INT), INT, () -> {
            script.put(heap.isNegative(object));
            putUnits(object.plus(ScriptedHeap.AT_ELEMENTS), heap.digitsOf(object), MOST_DIGITS, Term.of(Integer.BYTES));
        });
        putCase(
                is(object, Kind.STR),
                STR,
                () -> putUnits(heap.charactersOf(object), sizeOf(object), LONGEST_TEXT, ScriptedHeap.widthOf(object)));
        putCase(
                is(object, Kind.BYTES),
                BYTES,
                () -> putUnits(object.plus(32), sizeOf(object), LONGEST_TEXT, Term.of(1)));
        putCase(heap.hasType(object, "PyFloat_Type"), FLOAT, () -> script.put(object.word(PythonHeap.HEADER_BYTES)));
        putCase(is(object, Kind.LIST), LIST, () -> putElements(object, depth));
        putCase(is(object, Kind.TUPLE), TUPLE, () -> putElements(object, depth));
        putCase(
                is(object, Kind.DICT),
                DICT,
                () -> putItems(ScriptedHeap.keysOf(object), ScriptedHeap.valuesOf(object), depth));
        putCase(is(object, Kind.TYPE), CLASS, () -> putName(object));
        putCase(Term.of(1), INSTANCE, () -> {
            putName(ScriptedHeap.typeOf(object));
            putItems(depth.is(DEEPEST).and(heap.ownKeysOf(object)), heap.ownValuesOf(object), depth);
        });
    }

    private void putName(Term type) {
        script.putText(type.word(PythonHeap.TYPE_AT_NAME), Term.of(LONGEST_TEXT));
    }

    private void putUnits(Term address, Term count, int most, Term width) {
        script.put(count);
        script.put(width);
        script.putBytes(address, count.atMost(most).apply(Term.Operator.MULTIPLY, width));
    }

    private void putElements(Term sequence, Term depth) {
        Term count = script.let(depth.and(sizeOf(sequence).atMost(MOST_ELEMENTS)));
        script.count(
                count,
                index -> script.run(call(
                        put,
                        ScriptedHeap.elementsOf(sequence)
                                .plus(index.times(Long.BYTES))
                                .word(0),
                        depth.plus(-1))));
        script.put(new Term.Choice(count.is(sizeOf(sequence)), Term.of(END), Term.of(CUT)));
    }

    private void putItems(Term keys, Term values, Term depth) {
        Term room = script.let(depth.and(Term.of(MOST_ELEMENTS)));
        heap.eachItem(script.let(keys), script.let(values), (key, value) -> {
            putCase(room.is(0), CUT, () -> {});
            script.set(room, room.plus(-1));
            script.run(call(put, key, depth.plus(-1)));
            script.run(call(put, value, depth.plus(-1)));
        });
        script.put(Term.of(END));
    }

    /** Takes what {@link #put} has put. */
    public static void write(ByteBuffer log, StringBuilder text) {
        int tag = (int) log.getLong();
        switch (tag) {
            case MISSING -> text.append("<not defined>");
            case STR, BYTES -> {
                long length = log.getLong();
                text.append(tag == BYTES ? "b" : "")
                        .append(PythonRepr.quote(characters(log, length), tag == BYTES))
                        .append(length > LONGEST_TEXT ? "..." : "");
            }
            case INT -> writeInteger(log, text);
            case FLOAT -> text.append(PythonRepr.floating(log.getDouble()));
            case LIST -> {
                writeParts(log, text.append('['), () -> write(log, text));
                text.append(']');
            }
            case TUPLE -> {
                int count = writeParts(log, text.append('('), () -> write(log, text));
                text.append(count == 1 ? ",)" : ")");
            }
            case DICT -> {
                writeParts(log, text.append('{'), () -> {
                    write(log, text);
                    write(log, text.append(": "));
                });
                text.append('}');
            }
            case CLASS -> text.append("<class '").append(name(log)).append("'>");
            case INSTANCE -> writeInstance(log, text);
            default -> text.append(SINGLETONS.get(tag));
        }
    }

    private static String name(ByteBuffer log) {
        return new String(ScriptLog.text(log), StandardCharsets.UTF_8);
    }

    private static String characters(ByteBuffer log, long length) {
        int width = (int) log.getLong();
        return PythonHeap.decode(ScriptLog.bytes(log, length, LONGEST_TEXT, width), width);
    }

    private static void writeInteger(ByteBuffer log, StringBuilder text) {
        boolean isNegative = log.getLong() != 0;
        long digits = log.getLong();
        ByteBuffer kept = ByteBuffer.wrap(ScriptLog.bytes(log, digits, MOST_DIGITS, (int) log.getLong()))
                .order(log.order());
        BigInteger value = BigInteger.ZERO;
        for (int at = kept.limit() - Integer.BYTES; at >= 0; at -= Integer.BYTES) {
            value = value.shiftLeft(PythonHeap.DIGIT_BITS).add(BigInteger.valueOf(kept.getInt(at)));
        }
        text.append(
                digits > MOST_DIGITS
                        ? "<a huge int>"
                        : (isNegative ? "-" : "") + (digits < 3 ? Long.toString(value.longValue()) : value.toString()));
    }

    private static void writeInstance(ByteBuffer log, StringBuilder text) {
        text.append('<').append(name(log)).append(log.getLong(log.position()) == END ? "" : " ");
        writeParts(log, text, () -> {
            StringBuilder name = new StringBuilder();
            write(log, name);
            write(log, text.append(name.toString().replace("'", "")).append('='));
        });
        text.append('>');
    }

    /** Returns how many there were. */
    private static int writeParts(ByteBuffer log, StringBuilder text, Runnable part) {
        int count = 0;
        for (long tag; (tag = log.getLong(log.position())) != END && tag != CUT; count++) {
            text.append(count == 0 ? "" : ", ");
            part.run();
        }
        text.append(log.getLong() == END ? "" : count == 0 ? "..." : ", ...");
        return count;
    }
}
