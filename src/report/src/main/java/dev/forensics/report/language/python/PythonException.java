package dev.forensics.report.language.python;

import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.report.unwind.StackFrame;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * An exception. Until something catches it, 3.11 may have only its type and its arguments.
 *
 * @param instance zero if it has not been made yet
 * @param traceback its outermost entry, or zero
 */
record PythonException(PythonHeap heap, long type, long instance, List<Long> arguments, long traceback) {
    private static final int AT_ARGUMENTS = 24;
    private static final int AT_TRACEBACK = 40;
    private static final int AT_CONTEXT = 48;
    private static final int AT_CAUSE = 56;
    private static final int AT_HIDES_CONTEXT = 64;
    private static final int OS_ERROR_AT_NUMBER = 72;
    private static final int OS_ERROR_AT_TEXT = 80;
    private static final int OS_ERROR_AT_FILE = 88;
    private static final int GROUP_AT_MEMBERS = 80;
    private static final int ENTRY_AT_NEXT = 16;
    private static final int ENTRY_AT_FRAME = 24;
    private static final int ENTRY_AT_OFFSET = 32;
    private static final int MOST_ENTRIES = 1 << 13;
    private static final int MOST_ARGUMENTS = 16;

    static long argumentsOf(PythonHeap heap, long instance) {
        return heap.word(instance + AT_ARGUMENTS);
    }

    static Optional<PythonException> of(PythonHeap heap, long instance) {
        return heap.is(instance, PythonHeap.Kind.EXCEPTION)
                ? Optional.of(new PythonException(
                        heap,
                        heap.typeOf(instance),
                        instance,
                        elementsOf(heap, argumentsOf(heap, instance)),
                        entry(heap, heap.word(instance + AT_TRACEBACK))))
                : Optional.empty();
    }

    /** The value is the instance, a tuple of arguments, the only argument, or nothing. */
    static Optional<PythonException> ofParts(PythonHeap heap, long type, long value, long traceback) {
        if (!heap.is(type, PythonHeap.Kind.TYPE)) {
            return Optional.empty();
        }
        return of(heap, value)
                .filter(made -> heap.lineage(made.type).anyMatch(each -> each == type))
                .map(made -> new PythonException(heap, made.type, value, made.arguments, entry(heap, traceback)))
                .or(() -> Optional.of(new PythonException(
                        heap,
                        type,
                        0,
                        heap.is(value, PythonHeap.Kind.TUPLE)
                                ? elementsOf(heap, value)
                                : value == 0 || heap.isNone(value) ? List.of() : List.of(value),
                        entry(heap, traceback))));
    }

    private static List<Long> elementsOf(PythonHeap heap, long tuple) {
        return heap.elements(tuple).limit(MOST_ARGUMENTS).boxed().toList();
    }

    private static long entry(PythonHeap heap, long object) {
        return heap.hasType(object, "traceback") ? object : 0;
    }

    /** An exit from an {@code except} block stands for what was caught. */
    PythonException withoutExit() {
        return heap.derivesFrom(type, "SystemExit") ? cause().orElse(this) : this;
    }

    private Optional<PythonException> cause() {
        if (instance == 0) {
            return Optional.empty();
        }
        boolean hidesContext = heap.view().readUnsignedByte(instance + AT_HIDES_CONTEXT) != 0;
        return of(heap, heap.word(instance + AT_CAUSE))
                .or(() -> hidesContext ? Optional.empty() : of(heap, heap.word(instance + AT_CONTEXT)));
    }

    private boolean isInstanceOf(String builtIn) {
        return instance != 0 && heap.derivesFrom(type, builtIn);
    }

    /** The members of a group, and then the chain of causes and contexts. */
    private List<Failure> causes(RuntimeReader.Detail detail) {
        Stream<PythonException> members = isInstanceOf("BaseExceptionGroup")
                ? heap.elements(heap.word(instance + GROUP_AT_MEMBERS))
                        .mapToObj(member -> of(heap, member))
                        .flatMap(Optional::stream)
                : Stream.empty();
        Set<Long> seen = new HashSet<>(Set.of(instance));
        Stream<PythonException> chain = Stream.iterate(
                        cause(), Optional::isPresent, each -> each.flatMap(PythonException::cause))
                .flatMap(Optional::stream)
                .takeWhile(each -> seen.add(each.instance));
        return Stream.concat(members, chain)
                .limit(Failure.MOST_CAUSES)
                .map(each -> each.describe(List.of(), each.stack(detail)))
                .toList();
    }

    /** What {@code str} gives, unless the class has its own way. */
    private String message() {
        if (isInstanceOf("OSError")
                && heap.word(instance + OS_ERROR_AT_NUMBER) != 0
                && heap.word(instance + OS_ERROR_AT_TEXT) != 0) {
            long file = heap.word(instance + OS_ERROR_AT_FILE);
            return "[Errno " + str(heap.word(instance + OS_ERROR_AT_NUMBER)) + "] "
                    + str(heap.word(instance + OS_ERROR_AT_TEXT)) + (file == 0 ? "" : ": " + repr(file));
        } else if (arguments.size() == 1
                || (!arguments.isEmpty() && (isInstanceOf("BaseExceptionGroup") || isInstanceOf("SyntaxError")))) {
            return heap.derivesFrom(type, "KeyError") ? repr(arguments.get(0)) : str(arguments.get(0));
        }
        return arguments.isEmpty()
                ? ""
                : arguments.stream().map(this::repr).collect(Collectors.joining(", ", "(", ")"));
    }

    private String str(long object) {
        return heap.text(object, ProgramText.LONGEST_MESSAGE + 1).orElseGet(() -> repr(object));
    }

    private String repr(long object) {
        return PythonRepr.of(heap, object, ProgramText.LONGEST_MESSAGE);
    }

    /** The frames that it has passed so far, innermost first. */
    private List<Long> entries() {
        List<Long> entries = LongStream.iterate(
                        traceback, each -> each != 0, each -> entry(heap, heap.word(each + ENTRY_AT_NEXT)))
                .limit(MOST_ENTRIES)
                .boxed()
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.reverse(entries);
        return entries;
    }

    private long instructionOf(long entry) {
        return heap.view().readInt(entry + ENTRY_AT_OFFSET) >> 1;
    }

    /** By its traceback, whose frames have kept the last values of their variables. */
    List<StackFrame> stack(RuntimeReader.Detail detail) {
        return entries().stream()
                .map(entry -> PythonFrame.ofObject(heap, heap.word(entry + ENTRY_AT_FRAME))
                        .describeAt(instructionOf(entry), detail))
                .toList();
    }

    Failure describe(List<StackFrame> stack, RuntimeReader.Detail detail) {
        return describe(detail == RuntimeReader.Detail.PLACES ? List.of() : causes(detail), stack);
    }

    private Failure describe(List<Failure> causes, List<StackFrame> stack) {
        return new Failure(PythonRuntime.LANGUAGE, heap.fullName(type), message(), causes, stack);
    }

    /** Of one that has a traceback. */
    long identity() {
        long first = entries().stream().findFirst().orElse(0L);
        return identityAt(heap.word(first + ENTRY_AT_FRAME), instructionOf(first));
    }

    /** The upper half is from the instance, and the lower from the place of the throw. A traceback keeps both alive. */
    long identityAt(long frameObject, long instruction) {
        return (instance >>> 3) << Integer.SIZE | Integer.toUnsignedLong(Objects.hash(frameObject, instruction));
    }

    /** The instance says more, since tracebacks get cut, but it may not have been there at the throw. */
    static boolean isSame(long later, long atThrow) {
        return atThrow >>> Integer.SIZE != 0
                ? later >>> Integer.SIZE == atThrow >>> Integer.SIZE
                : (int) later == (int) atThrow;
    }
}
