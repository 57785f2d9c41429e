package dev.forensics.report.probe;

import dev.forensics.debug.events.Quoting;
import dev.forensics.report.probe.ValueStorage.Computed;
import dev.forensics.report.probe.ValueStorage.InMemory;
import dev.forensics.report.unwind.DebugType;
import dev.forensics.report.unwind.DebugType.Kind;
import dev.forensics.x86.code.Script;
import dev.forensics.x86.code.ScriptLog;
import dev.forensics.x86.code.Term;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** Emits the statements that log a native value, and gives the format that reads them back. It follows no pointer but to text. */
final class NativeCapture {
    private static final int LONGEST_TEXT = 200;
    private static final int MOST_ELEMENTS = 10;
    private static final int MOST_FIELDS = 24;
    private static final int DEEPEST = 3;

    private final Script script;

    NativeCapture(Script script) {
        this.script = script;
    }

    ValueFormat capture(NativeValue value) {
        return capture(value, DEEPEST);
    }

    private ValueFormat capture(NativeValue given, int depth) {
        NativeValue value = given.withoutReference();
        DebugType type = value.type();
        if (value.storage() instanceof ValueStorage.Missing missing) {
            return ValueFormat.fixed("<" + missing.why() + ">");
        } else if (type.kind() == Kind.POINTER && type.target().get().name().equals("char")) {
            return attempt(value, this::textAt);
        } else if (type.isWord() || type.kind() == Kind.FLOAT) {
            return attempt(value, bits -> {
                script.put(bits);
                return (log, text) -> text.append(scalar(type, log.getLong()));
            });
        } else if (type.kind() == Kind.ARRAY) {
            return array(value, depth);
        } else if (type.kind() != Kind.STRUCT) {
            return ValueFormat.fixed("<a " + type.name() + ">");
        }
        return value.sequence().map(sequence -> sequence(sequence, depth)).orElseGet(() -> struct(value, depth));
    }

    private ValueFormat attempt(NativeValue value, Function<Term, ValueFormat> emit) {
        ValueStorage bits = value.withBits(Computed::new);
        if (!(bits instanceof Computed computed)) {
            return capture(new NativeValue(DebugType.LONG, bits));
        }
        List<ValueFormat> format = new ArrayList<>();
        script.attempt(() -> format.add(emit.apply(computed.bits())));
        return format.get(0).attempted();
    }

    private static String scalar(DebugType type, long bits) {
        return switch (type.kind()) {
            case POINTER -> Quoting.hex(bits);
            case BOOLEAN -> Boolean.toString(bits != 0);
            case FLOAT ->
                type.size() == Float.BYTES
                        ? Float.toString(Float.intBitsToFloat((int) bits))
                        : Double.toString(Double.longBitsToDouble(bits));
            case ENUM ->
                type.fields().stream()
                        .filter(field -> field.position() == bits)
                        .map(DebugType.Field::name)
                        .findFirst()
                        .orElse(Long.toString(bits));
            default ->
                type.name().equals("char") && bits >= ' ' && bits <= '~'
                        ? "'" + (char) bits + "'"
                        : type.isSigned() ? Long.toString(bits) : Long.toUnsignedString(bits);
        };
    }

    private ValueFormat textAt(Term pointer) {
        Term address = script.let(pointer);
        script.put(address);
        script.when(address, () -> script.putText(address, Term.of(LONGEST_TEXT + 1)));
        return (log, text) -> text.append(log.getLong() == 0 ? Quoting.hex(0) : terminated(log));
    }

    private static String terminated(ByteBuffer log) {
        byte[] text = ScriptLog.text(log);
        return Quoting.quote(Arrays.copyOf(text, Math.min(text.length, LONGEST_TEXT)), text.length > LONGEST_TEXT);
    }

    private static String quoted(ByteBuffer log, long length) {
        byte[] text = ScriptLog.bytes(log, length, LONGEST_TEXT, 1);
        return Quoting.quote(text, text.length != length);
    }

    private static long atMost(long count, int limit) {
        return count < 0 ? limit : Math.min(count, limit);
    }

    private ValueFormat array(NativeValue value, int depth) {
        DebugType element = value.type().target().get();
        long count = value.type().size() / Math.max(1, element.size());
        if (!(value.storage() instanceof InMemory memory)) {
            return ValueFormat.fixed("<not in memory>");
        } else if (element.name().equals("char")) {
            // One without a length is a struct's flexible end.
            script.attempt(() ->
                    script.putText(memory.address(), Term.of(atMost(count == 0 ? -1 : count, LONGEST_TEXT + 1))));
            ValueFormat format = (log, text) -> text.append(terminated(log));
            return format.attempted();
        }
        return sequence(
                new NativeValue.Sequence(
                        NativeValue.of(element.pointer(), memory.address()),
                        NativeValue.of(DebugType.LONG, Term.of(count))),
                depth);
    }

    private ValueFormat sequence(NativeValue.Sequence sequence, int depth) {
        DebugType element = sequence.data().type().target().get();
        if (!(sequence.data().withBits(Computed::new) instanceof Computed data)) {
            return capture(sequence.data());
        } else if (element.isByte()) {
            return attempt(sequence.length(), length -> {
                script.put(length);
                script.putBytes(data.bits(), length.atMost(LONGEST_TEXT));
                return (log, text) -> text.append(quoted(log, log.getLong()));
            });
        } else if (depth == 0) {
            return ValueFormat.fixed("[...]");
        }
        Term count = script.let(Term.of(0));
        List<ValueFormat> each = new ArrayList<>();
        ValueFormat all = attempt(sequence.length(), length -> {
            script.set(count, length);
            script.put(count);
            return (log, text) -> list(log, text, each.get(0));
        });
        script.count(
                count.atMost(MOST_ELEMENTS),
                index -> each.add(capture(
                        new NativeValue(element, new InMemory(data.bits().plus(index.times(element.size())))),
                        depth - 1)));
        script.forget(count);
        return all;
    }

    private static void list(ByteBuffer log, StringBuilder text, ValueFormat element) {
        long count = log.getLong();
        text.append('[');
        for (int index = 0; index < atMost(count, MOST_ELEMENTS); index++) {
            element.write(log, text.append(index == 0 ? "" : ", "));
        }
        text.append(count == atMost(count, MOST_ELEMENTS) ? "]" : ", ...]");
    }

    private ValueFormat struct(NativeValue value, int depth) {
        if (depth == 0) {
            return ValueFormat.fixed("{...}");
        }
        List<DebugType.Field> fields = value.type().fields();
        List<ValueFormat> formats = fields.stream()
                .limit(MOST_FIELDS)
                .map(field -> capture(value.field(field), depth - 1))
                .toList();
        return (log, text) -> {
            text.append('{');
            for (int index = 0; index < formats.size(); index++) {
                String name = fields.get(index).name();
                formats.get(index)
                        .write(
                                log,
                                text.append(index == 0 ? "" : ", ").append(name).append(name.isEmpty() ? "" : " = "));
            }
            text.append(fields.size() > MOST_FIELDS ? ", ...}" : "}");
        };
    }
}
