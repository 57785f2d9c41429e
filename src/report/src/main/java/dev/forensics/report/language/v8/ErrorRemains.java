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
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What the heap still holds of the calls that an error came from, after their frames are gone. Node has printed the error by
 * then, which leaves it only the text of its stack. But garbage stays until the next collection: the call sites that the
 * text was made from, with their closures, and the async calls that the error ended, with their arguments.
 */
final class ErrorRemains {
    /** The call sites are allocated right after their error. */
    private static final int NEARBY_BYTES = 1 << 15;

    private static final int HEAP_PAGE = 1 << 18;
    private static final int PAGE_END_BYTES = 1 << 10;
    private static final int MOST_PAGES = 1024;
    private static final int MOST_PLACES = 256;
    private static final int MOST_COPIES = 4;
    private static final int MOST_PROMISES = 8;

    private final V8Heap heap;
    private final List<StackFrame> printed;
    private final List<JsFrame> sites;
    private final List<AsyncCall> rejected;

    /** The stack is that of the thread which reports the error. */
    ErrorRemains(JsObject error, long[] stack) {
        heap = error.heap();
        printed = JsErrors.stackOf(error);
        List<JsFrame> kept = JsErrors.callSites(error);
        List<Long> copies =
                error.isObject() ? withEarlierCopies(error.address()).toList() : List.of();
        sites = kept.isEmpty() && !printed.isEmpty() ? discardedSites(copies) : kept;
        // Each async call on the way has a promise. The last is on the stack, should the heap be too large to search.
        Stream<Long> onHeap =
                copies.stream().flatMap(this::placesOf).map(place -> place - AsyncCall.PROMISE_CONTENT + 1);
        rejected = Stream.concat(onHeap, LongStream.of(stack).boxed())
                .filter(word -> V8Heap.isPointer(word) && heap.view.isMapped(word) && heap.is(word, "JSPromise"))
                .filter(promise -> copies.contains(heap.field(promise, AsyncCall.PROMISE_CONTENT)))
                .distinct()
                .limit(MOST_PROMISES)
                .flatMap(promise -> callOf(promise).stream())
                .distinct()
                .toList();
    }

    /** A collection before the printing parts them from their error, and only their new copies show the printing. */
    private List<JsFrame> discardedSites(List<Long> copies) {
        // If the error ends its page, they begin another.
        Stream<Long> otherPages = copies.stream()
                .filter(copy -> HEAP_PAGE - copy % HEAP_PAGE < PAGE_END_BYTES)
                .flatMap(copy -> pagesFrom(copy).map(page -> page + 1));
        return Stream.concat(copies.stream(), otherPages)
                .flatMap(start -> LongStream.range(0, NEARBY_BYTES / WORD).mapToObj(word -> start + word * WORD))
                .filter(array -> heap.is(array, "FixedArray"))
                .map(heap::laterCopy)
                .filter(this::wasFormatted)
                .map(array -> JsErrors.callSites(heap, array))
                .filter(this::werePrinted)
                .findFirst()
                .orElse(List.of());
    }

    /** Another error from the same place has the same sites, but has hardly been printed. */
    private boolean wasFormatted(long array) {
        return heap.is(heap.element(array, 0), "CallSiteInfo")
                && IntStream.range(0, Math.min(heap.length(array), printed.size()))
                        .anyMatch(index -> JsErrors.hasPosition(heap, heap.element(array, index)));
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
        return callAt(promise)
                .or(() -> withEarlierCopies(promise)
                        .skip(1)
                        .flatMap(copy -> callAt(copy).stream())
                        .findFirst());
    }

    private Optional<AsyncCall> callAt(long promise) {
        return placesOf(promise)
                .flatMap(place -> AsyncCall.of(heap, place - AsyncCall.PROMISE + 1).stream())
                .findFirst();
    }

    /** If there was a collection since, the garbage is still in the half that it left, where a copy leads to the object. */
    private Stream<Long> withEarlierCopies(long object) {
        return Stream.concat(
                Stream.of(object), placesOf(object - 1).limit(MOST_COPIES).map(place -> place + 1));
    }

    /** Where the heap has a word. */
    private Stream<Long> placesOf(long word) {
        return pagesFrom(word).flatMap(page -> placesIn(page, word).stream()).limit(MOST_PLACES);
    }

    /** The heap's pages, beginning with the one that a word points into. */
    private Stream<Long> pagesFrom(long word) {
        LongStream others = heap.view.mappings().stream()
                .filter(mapping -> mapping.kind() == Mapping.Kind.ANONYMOUS
                        && mapping.isWritable()
                        && !mapping.isExecutable()
                        && mapping.start() % HEAP_PAGE == 0)
                .flatMapToLong(mapping -> LongStream.range(0, Math.min(mapping.length() / HEAP_PAGE, MOST_PAGES))
                        .map(page -> mapping.start() + page * HEAP_PAGE));
        return LongStream.concat(LongStream.of(word & -HEAP_PAGE), others)
                .distinct()
                .limit(MOST_PAGES)
                .boxed();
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
        List<JsFrame> ended =
                rejected.stream().flatMap(call -> call.frame().stream()).toList();
        List<StackFrame> frames = new ArrayList<>(printed);
        for (int index = 0; index < Math.min(sites.size(), frames.size()); index++) {
            JsFunction function = sites.get(index).function();
            // Two calls of one function cannot be told apart.
            List<JsFrame> calls = ofFunction(ended, function);
            JsFrame site =
                    calls.size() == 1 && ofFunction(sites, function).size() == 1 ? calls.get(0) : sites.get(index);
            List<StackFrame.Local> locals = site.describe(true).locals();
            frames.set(index, frames.get(index).withLocals(locals == null || locals.isEmpty() ? null : locals));
        }
        return frames;
    }

    private static List<JsFrame> ofFunction(List<JsFrame> frames, JsFunction function) {
        return frames.stream()
                .filter(frame -> frame.function().equals(function))
                .toList();
    }

    LongStream values() {
        return LongStream.concat(
                sites.stream().flatMapToLong(JsFrame::values), rejected.stream().flatMapToLong(AsyncCall::values));
    }
}
