package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.WORD;

import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.Mapping;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What the heap still holds of the calls that an error came from, after their frames are gone. Node has printed the error by
 * then, which leaves it only the text of its stack. But garbage stays until the next collection: the call sites that the
 * text was made from, with their closures, and the async call that the error ended, with its arguments.
 */
final class ErrorRemains {
    /** The call sites are allocated right after their error. */
    private static final int NEARBY_BYTES = 1 << 15;

    private static final int HEAP_PAGE = 1 << 18;
    private static final int MOST_PAGES = 1024;
    private static final int MOST_PLACES = 32;

    private final V8Heap heap;
    private final List<StackFrame> printed;
    private final List<JsFrame> sites;
    private final Optional<AsyncCall> rejected;

    /** The stack is that of the thread which reports the error. */
    ErrorRemains(JsObject error, long[] stack) {
        heap = error.heap();
        printed = JsErrors.stackOf(error);
        List<JsFrame> kept = JsErrors.callSites(error);
        sites = kept.isEmpty() && !printed.isEmpty() ? discardedSites(error.address()) : kept;
        rejected = LongStream.of(stack)
                .filter(word -> V8Heap.isPointer(word) && heap.view.isMapped(word) && heap.is(word, "JSPromise"))
                .filter(promise -> heap.field(promise, AsyncCall.PROMISE_CONTENT) == error.address())
                .boxed()
                .findFirst()
                .flatMap(this::callOf);
    }

    private List<JsFrame> discardedSites(long error) {
        return withEarlierCopies(error)
                .flatMap(copy -> LongStream.range(0, NEARBY_BYTES / WORD)
                        .mapToObj(word -> copy + word * WORD)
                        .filter(array -> heap.is(array, "FixedArray") && JsErrors.hasPosition(heap, heap.element(array, 0)))
                        .map(array -> JsErrors.callSites(heap, array)))
                .filter(this::werePrinted)
                .findFirst()
                .orElse(List.of());
    }

    private boolean werePrinted(List<JsFrame> found) {
        return found.stream()
                .map(site -> site.describe(false))
                .map(frame -> frame.file() + ":" + frame.line())
                .toList()
                .equals(printed.stream()
                        .map(frame -> frame.file() + ":" + frame.line())
                        .toList());
    }

    /** A promise does not know its call. */
    private Optional<AsyncCall> callOf(long promise) {
        return withEarlierCopies(promise)
                .flatMap(this::placesOf)
                .flatMap(place -> AsyncCall.of(heap, place - AsyncCall.PROMISE + 1).stream())
                .findFirst();
    }

    /** If there was a collection since, the garbage is still in the half that it left, where a copy leads to the object. */
    private Stream<Long> withEarlierCopies(long object) {
        return Stream.of(true, false)
                .flatMap(isItself ->
                        isItself ? Stream.of(object) : placesOf(object - 1).map(place -> place + 1));
    }

    /** Where the heap has a word, beginning with the page that the word points into. */
    private Stream<Long> placesOf(long word) {
        LongStream others = heap.view.mappings().stream()
                .filter(mapping -> mapping.kind() == Mapping.Kind.ANONYMOUS
                        && mapping.isWritable()
                        && !mapping.isExecutable()
                        && mapping.start() % HEAP_PAGE == 0)
                .flatMapToLong(mapping -> LongStream.range(0, Math.min(mapping.length() / HEAP_PAGE, MOST_PAGES))
                        .map(page -> mapping.start() + page * HEAP_PAGE));
        return LongStream.concat(LongStream.of(word & -HEAP_PAGE), others)
                .limit(MOST_PAGES)
                .boxed()
                .flatMap(page -> placesIn(page, word).stream())
                .limit(MOST_PLACES);
    }

    private List<Long> placesIn(long page, long word) {
        LongBuffer words = ByteBuffer.wrap(heap.view.read(page, HEAP_PAGE))
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer();
        List<Long> places = new ArrayList<>();
        for (int index = 0; index < words.limit(); index++) {
            if (words.get(index) == word) {
                places.add(page + (long) index * WORD);
            }
        }
        return places;
    }

    /** Where the error was made, with the values that are left. */
    List<StackFrame> frames() {
        JsFrame ended = rejected.flatMap(AsyncCall::frame).orElse(null);
        // It is the outermost of the async calls, should its function be there twice.
        int endedAt = ended == null
                ? -1
                : sites.stream().map(JsFrame::function).toList().lastIndexOf(ended.function());
        List<StackFrame> frames = new ArrayList<>(printed);
        for (int index = 0; index < Math.min(sites.size(), frames.size()); index++) {
            JsFrame site = ended != null && index == endedAt ? ended : sites.get(index);
            List<StackFrame.Local> locals = site.describe(true).locals();
            frames.set(index, frames.get(index).withLocals(locals == null || locals.isEmpty() ? null : locals));
        }
        return frames;
    }

    LongStream values() {
        return LongStream.concat(
                sites.stream().flatMapToLong(JsFrame::values), rejected.stream().flatMapToLong(AsyncCall::values));
    }
}
