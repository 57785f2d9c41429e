package dev.forensics.report.language.hotspot;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** The frames that a {@code Throwable} noted when it was made, innermost first. It has none if it declined to. */
record Backtrace(List<Activation> frames) {
    /** The JVM's default for MaxJavaStackTraceDepth. */
    static final int DEEPEST = 1024;

    // A chunk is an array of arrays, with one element for each frame.
    private static final int METHOD_NUMBERS = 0;
    private static final int BCIS = 1;
    private static final int CLASSES = 2;
    private static final int NAMES = 3;
    private static final int FRAMES_IN_CHUNK = 32;

    /** Its first frames. It ends early at a method that has been replaced since. */
    static Backtrace of(JavaObject throwable, int most) {
        List<Activation> frames = new ArrayList<>();
        Optional<JavaObject> chunk = throwable.object("backtrace");
        for (long depth = Math.min(throwable.number("depth"), most); frames.size() < depth; ) {
            int index = frames.size() % FRAMES_IN_CHUNK;
            Optional<Activation> frame = chunk.flatMap(arrays -> frame(arrays, index));
            if (frame.isEmpty()) {
                break;
            }
            frames.add(frame.get());
            if (index == FRAMES_IN_CHUNK - 1) {
                chunk = chunk.flatMap(arrays -> arrays.objectAt(arrays.jvm().is21() ? 5 : 4));
            }
        }
        return new Backtrace(frames);
    }

    private static Optional<Activation> frame(JavaObject chunk, int index) {
        IntToLongFunction column = which ->
                chunk.objectAt(which).map(array -> array.element(index)).orElse(0L);
        String name = chunk.jvm().symbol(column.applyAsLong(NAMES));
        return chunk.jvm()
                .objectAt(column.applyAsLong(CLASSES))
                .flatMap(mirror -> mirror.mirrored().method((int) column.applyAsLong(METHOD_NUMBERS)))
                .filter(method -> method.name().equals(name))
                .map(method -> new Activation(method, (int) (column.applyAsLong(BCIS) >>> Short.SIZE), false, null));
    }

    /**
     * The frame that throws the new exception at once, as in {@code throw new X()} or {@code throw makeX()}.
     *
     * @return its index, and the place of its {@code athrow}
     */
    Optional<Map.Entry<Integer, Activation>> immediateThrower() {
        for (int index = 0; index < frames.size() && frames.get(0).opcode() == Bytecodes.INVOKESPECIAL; index++) {
            Activation frame = frames.get(index);
            Bytecodes code = frame.method().code();
            int consumer = code.consumerOf(frame.bci());
            if (code.at(consumer) == Bytecodes.ATHROW) {
                return Optional.of(
                        Map.entry(index, new Activation(frame.method(), consumer, frame.isCompiled(), null)));
            } else if (code.at(consumer) != Bytecodes.ARETURN) {
                break;
            }
        }
        return Optional.empty();
    }

    /** Which of its frames is the first of these live ones, if the exception was made in that call or below it. */
    OptionalInt indexOf(List<Activation> live) {
        return IntStream.range(0, frames.size())
                .filter(index -> !live.isEmpty() && withValues(index, live).isPresent())
                .findFirst();
    }

    /** Its frames with the variables of the live ones, which start at an index. Empty if they are other calls. */
    Optional<List<Activation>> withValues(int first, List<Activation> live) {
        if (!frames.get(first).isIn(live.get(0).method())) {
            return Optional.empty();
        }
        List<Activation> merged = new ArrayList<>(frames.subList(0, first));
        merged.add(live.get(0));
        for (Activation frame : live.subList(1, live.size())) {
            if (merged.size() < frames.size() && frames.get(merged.size()).isAt(frame)) {
                merged.add(frame);
            } else if (merged.size() < DEEPEST
                    && !frame.isGlue()
                    && !HotSpotReader.isJdkName(frame.method().holder().name())) {
                // The JDK hides some frames of its own from stack traces.
                return Optional.empty();
            }
        }
        return merged.size() == frames.size() ? Optional.of(merged) : Optional.empty();
    }
}
