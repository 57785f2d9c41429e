package dev.forensics.report.language.v8;

import dev.forensics.report.language.Thrown;
import dev.forensics.report.language.v8.V8Stack.Level;
import dev.forensics.report.unwind.StackFrame;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A value as it is thrown, while the frames are still there. */
record JsThrow(JsObject thrown, List<Level> levels) {
    private static final int LONGEST_FUNCTION = 1 << 16;
    private static final int LONGEST_STATEMENT = 200;
    private static final int MOST_FRAMES_WITH_VALUES = 64;

    private V8Heap heap() {
        return thrown.heap();
    }

    private Stream<JsFrame> calls() {
        return levels.stream()
                .flatMap(level -> level instanceof Level.Call call ? Stream.of(call.frame()) : Stream.of());
    }

    /** The async call that this run of the thread has resumed. */
    private Optional<AsyncCall> resumed() {
        return calls().filter(frame -> frame.function().script().isEmpty())
                .flatMap(frame -> AsyncCall.resumedBy(heap(), frame.context()).stream())
                .findFirst();
    }

    Thrown describe(boolean withValues) {
        List<StackFrame> stack = new ArrayList<>();
        for (Level level : levels) {
            boolean hasValues = withValues && stack.size() < MOST_FRAMES_WITH_VALUES;
            if (level instanceof Level.Unreadable mark) {
                stack.add(StackFrame.unreadable(mark.language(), mark.why()));
            } else if (level instanceof Level.Call call && call.frame().isShown()) {
                stack.add(call.frame().describe(hasValues));
            } else if (level instanceof Level.Call call) {
                AsyncCall.resumedBy(heap(), call.frame().context()).stream()
                        .flatMap(resumed -> resumed.waiters().calls().stream())
                        .flatMap(waiter -> waiter.frame().stream())
                        .map(frame -> frame.describe(hasValues))
                        .forEach(frame -> stack.add(frame.named(JsFrame.LANGUAGE, "async " + frame.function())));
            }
        }
        return new Thrown(
                JsErrors.failure(thrown, stack),
                thrown.address(),
                passesOn(),
                Connections.among(heap(), valuesAtHand()).orElse(null));
    }

    private LongStream valuesAtHand() {
        LongStream ofWaiters = resumed().stream().flatMapToLong(call -> {
            AsyncCall.Waiters waiters = call.waiters();
            return LongStream.concat(
                    Stream.concat(Stream.of(call), waiters.calls().stream()).flatMapToLong(AsyncCall::values),
                    waiters.contexts().stream()
                            .flatMap(context -> JsScope.variables(heap(), context).stream())
                            .mapToLong(JsScope.Variable::value));
        });
        return LongStream.concat(calls().flatMapToLong(JsFrame::values), ofWaiters);
    }

    /** To V8 a second throw is like the first. It is one if a catch clause or a promise's catch handler throws what it got. */
    private boolean passesOn() {
        JsFrame thrower = calls().filter(frame -> frame.function().script().isPresent())
                .findFirst()
                .orElse(null);
        if (thrower == null || thrower.position() < 0) {
            return false;
        }
        JsScript script = thrower.function().script().orElseThrow();
        if (script.file().filter(file -> file.startsWith("node:")).isPresent() && isFromWorker()) {
            return true;
        }
        int from = Math.max(Math.max(0, thrower.function().start()), thrower.position() - LONGEST_FUNCTION);
        return JsSource.passesOnCaught(
                        script.source(from, thrower.position()).orElse(""),
                        script.source(thrower.position(), thrower.position() + LONGEST_STATEMENT)
                                .orElse(""))
                || (isRejectionHandler(thrower)
                        && !thrower.arguments().isEmpty()
                        && thrower.arguments().get(0).tagged() == thrown.address());
    }

    /** Node throws a worker's uncaught error again in its parent, as a plain object with the same properties. */
    private boolean isFromWorker() {
        return !heap().is(thrown.address(), "JSError")
                && thrown.own("stack").flatMap(stack -> stack.text(1)).isPresent();
    }

    private boolean isRejectionHandler(JsFrame frame) {
        int next = levels.indexOf(new Level.Call(frame)) + 1;
        return next < levels.size()
                && levels.get(next) instanceof Level.Stub stub
                && stub.name().equals("PromiseRejectReactionJob");
    }
}
