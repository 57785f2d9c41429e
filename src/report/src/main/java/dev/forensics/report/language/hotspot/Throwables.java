package dev.forensics.report.language.hotspot;

import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.unwind.StackFrame;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads a {@code Throwable} as a failure. */
final class Throwables {
    static final String THROWABLE = "java/lang/Throwable";

    private Throwables() {}

    /** With the stack that it noted. */
    static Failure failure(JavaObject throwable) {
        return failure(throwable, stack(throwable));
    }

    static Failure failure(JavaObject throwable, List<StackFrame> stack) {
        return new Failure(
                Jvm.LANGUAGE, throwable.type().name(), message(throwable), causes(causeOf(throwable)), stack);
    }

    static List<Failure> causes(Optional<JavaObject> first) {
        List<Failure> causes = new ArrayList<>();
        Set<Long> seen = new HashSet<>();
        Optional<JavaObject> next = first;
        while (next.isPresent()
                && causes.size() < Failure.MOST_CAUSES
                && seen.add(next.get().address())) {
            JavaObject cause = next.get();
            causes.add(new Failure(Jvm.LANGUAGE, cause.type().name(), message(cause), List.of(), stack(cause)));
            next = causeOf(cause);
        }
        return causes;
    }

    /** One without a cause names itself. {@code InvocationTargetException} has a field of its own. */
    static Optional<JavaObject> causeOf(JavaObject throwable) {
        return throwable
                .object("cause")
                .filter(cause -> cause.address() != throwable.address())
                .or(() -> throwable.object("target"))
                .filter(cause -> cause.isA(THROWABLE));
    }

    /** A NullPointerException works out its message when it is first asked. */
    private static String message(JavaObject throwable) {
        return throwable
                .text("detailMessage")
                .or(() -> throwable.text("extendedMessage"))
                .orElse("");
    }

    static String summary(JavaObject throwable) {
        String message = message(throwable);
        return throwable.type().name() + (message.isEmpty() ? "" : ": " + message);
    }

    private static List<StackFrame> stack(JavaObject throwable) {
        List<StackEntry> entries =
                new ArrayList<>(Backtrace.of(throwable, Backtrace.DEEPEST).frames());
        if (entries.isEmpty() || entries.size() < throwable.number("depth")) {
            entries.add(StackEntry.Gap.inJava(
                    throwable.object("backtrace").isEmpty()
                            ? "the exception keeps no stack trace"
                            : "the rest of its stack trace"));
        }
        return StackEntry.describe(throwable.jvm().view, entries, RuntimeReader.Detail.PLACES);
    }

    static Thrown thrown(JavaObject throwable, Failure failure, long identity, boolean isRethrow) {
        Jvm jvm = throwable.jvm();
        long collections = jvm.integer(jvm.global("Universe::_collectedHeap"), "CollectedHeap::_total_collections");
        return new Thrown(failure, identity, isRethrow, null, new Thrown.HeapPlace(throwable.address(), collections));
    }

    /** Collectors move an exception, so across a collection it is known only by its class and the method that made it. */
    static long identity(JavaObject throwable, List<Activation> madeIn) {
        return throwable.type().address * 31
                + (madeIn.isEmpty() ? 0 : madeIn.get(0).method().address);
    }

    static long identity(JavaObject throwable) {
        return identity(throwable, Backtrace.of(throwable, 1).frames());
    }
}
