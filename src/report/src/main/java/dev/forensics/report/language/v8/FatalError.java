package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.OBJECT_HEADER;
import static dev.forensics.report.language.v8.V8Heap.WORD;

import dev.forensics.linux.elf.ElfSymbol;
import dev.forensics.linux.elf.FrameRule;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.language.v8.V8Stack.Level;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The uncaught exception or unhandled rejection for which Node exits. It calls {@code exit} from inside {@code
 * TriggerUncaughtException}, whose frame still refers to the error.
 */
final class FatalError {
    static final String TRIGGER =
            "_ZN4node6errors24TriggerUncaughtExceptionEPN2v87IsolateENS1_5LocalINS1_5ValueEEENS4_INS1_7MessageEEEb";

    private static final String ABORT_AT_THROW = "_ZN2v88internal7Isolate20CreateMessageOrAbort";
    private static final int MOST_WORDS = 1 << 13;
    private static final int NEAREST_WORDS = 256;
    private static final int LATER_HANDLES = 32;
    private static final int LONGEST_EVENT = 32;

    // In a JSMessageObject.
    private static final int MESSAGE_ARGUMENT = OBJECT_HEADER + WORD;
    private static final int MESSAGE_SCRIPT = OBJECT_HEADER + 2 * WORD;

    private final V8Heap heap;
    private final ElfModule module;
    private final List<Level> levels;

    FatalError(V8Heap heap, ElfModule module, List<Level> levels) {
        this.heap = heap;
        this.module = module;
        this.levels = levels;
    }

    /** For a thread that is about to enter that function with this handle. */
    Optional<Thrown> atTrigger(long handle) {
        return behind(handle).map(error -> describe(new JsObject(heap, error), new long[0]));
    }

    Optional<Thrown> read() {
        return inNativeFrames().or(this::inRejectionHandler);
    }

    /** A handler of {@code unhandledRejection} that exits keeps Node from getting as far as the trigger. */
    private Optional<Thrown> inRejectionHandler() {
        return levels.stream()
                .flatMap(level -> level instanceof Level.Call call ? Stream.of(call.frame()) : Stream.of())
                .filter(frame -> frame.function().name().equals("emit"))
                .map(frame -> frame.arguments().stream()
                        .mapToLong(JsFrame.Value::tagged)
                        .toArray())
                .filter(arguments -> arguments.length > 1
                        && heap.string(arguments[0], LONGEST_EVENT).equals(Optional.of("unhandledRejection")))
                .findFirst()
                .map(arguments -> describe(new JsObject(heap, arguments[1]), arguments));
    }

    private Optional<Thrown> inNativeFrames() {
        List<FrameRegisters> frames = levels.stream()
                .flatMap(level -> level instanceof Level.Native frame ? Stream.of(frame.registers()) : Stream.of())
                .toList();
        for (int index = 0; index + 1 < frames.size(); index++) {
            String function = module.symbolAt(frames.get(index).instruction())
                    .map(ElfSymbol::name)
                    .orElse("");
            long outermost = frames.get(frames.size() - 1).sp();
            if (function.startsWith(TRIGGER)) {
                long[] stack = words(frames.get(index).sp(), outermost);
                return handedToProcess(words(
                                frames.get(index).sp(), frames.get(index + 1).sp()))
                        .map(error -> describe(new JsObject(heap, error), stack));
            } else if (function.startsWith(ABORT_AT_THROW)) {
                // A register or the stack has its handle, or else one that was made shortly before it.
                LongStream registers = IntStream.range(0, FrameRule.REGISTERS).mapToLong(frames.get(index)::get);
                long[] handles = LongStream.concat(
                                registers, LongStream.of(words(frames.get(0).sp(), outermost)))
                        .toArray();
                return message(handles)
                        .or(() -> message(LongStream.of(handles)
                                .limit(NEAREST_WORDS)
                                .flatMap(handle ->
                                        LongStream.rangeClosed(1, LATER_HANDLES).map(slot -> handle + slot * WORD))
                                .toArray()))
                        .map(message -> new JsObject(heap, heap.field(message, MESSAGE_ARGUMENT)))
                        .map(error -> {
                            Thrown here = new JsThrow(error, levels).describe(true);
                            return here.isRethrow() ? describe(error, new long[0]) : here;
                        });
            }
        }
        return Optional.empty();
    }

    private long[] words(long from, long to) {
        return LongStream.range(0, Math.min((to - from) / WORD, MOST_WORDS))
                .map(index -> heap.view.readLong(from + index * WORD))
                .toArray();
    }

    /** C++ holds a value by a handle, which is the address of a word with it. */
    private Optional<Long> behind(long handle) {
        return handle % WORD == 0 && heap.view.isMapped(handle)
                ? Optional.of(heap.view.readLong(handle)).filter(heap::isReadable)
                : Optional.empty();
    }

    /** The arguments for {@code process._fatalException}: the error, and whether it came from a promise. */
    private Optional<Long> handedToProcess(long[] frame) {
        for (int at = 0; at + 1 < frame.length; at++) {
            if (behind(frame[at + 1])
                            .filter(value -> JsValues.isBoolean(heap, value))
                            .isPresent()
                    && behind(frame[at]).isPresent()) {
                return behind(frame[at]);
            }
        }
        return Optional.empty();
    }

    /** The object from which Node prints the line of the throw. */
    private Optional<Long> message(long[] stack) {
        return LongStream.of(stack)
                .mapToObj(this::behind)
                .flatMap(Optional::stream)
                .filter(value -> heap.is(value, "JSMessageObject"))
                .findFirst();
    }

    private Thrown describe(JsObject error, long[] stack) {
        ErrorRemains remains = new ErrorRemains(error, stack);
        List<StackFrame> frames = remains.frames();
        if (frames.isEmpty()) {
            frames = message(stack).flatMap(this::placeOf).stream().toList();
        }
        return new Thrown(
                JsErrors.failure(error, frames),
                error.address(),
                false,
                Connections.among(heap, remains.values()).orElse(null));
    }

    /** For a value without a stack. For a rejected one the place is Node's own, and says nothing. */
    private Optional<StackFrame> placeOf(long message) {
        int position = V8Heap.small(heap.field(message, "JSMessageObject.start_position"));
        return JsScript.of(heap, heap.field(message, MESSAGE_SCRIPT))
                .flatMap(script -> script.file()
                        .filter(file -> !file.startsWith("node:"))
                        .map(file -> StackFrame.of(JsFrame.LANGUAGE, "??", file, script.lineAt(position))));
    }
}
