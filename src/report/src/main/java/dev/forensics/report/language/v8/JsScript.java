package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.WORD;
import static dev.forensics.report.language.v8.V8Heap.small;

import java.util.Optional;

/** A file of source, as V8 holds it. */
record JsScript(V8Heap heap, long address) {
    private static final int LINE_OFFSET = 3 * WORD;
    private static final int LONGEST_PATH = 4096;
    private static final int CHUNK = 1 << 20;
    private static final int LONGEST_SOURCE = 256 << 20;

    static Optional<JsScript> of(V8Heap heap, long script) {
        return heap.is(script, "Script") ? Optional.of(new JsScript(heap, script)) : Optional.empty();
    }

    private Optional<String> text(String field) {
        return heap.string(heap.field(address, field), LONGEST_PATH).filter(name -> !name.isEmpty());
    }

    /** Empty for the code of an {@code eval}. */
    Optional<String> file() {
        return text("Script.source_url").or(() -> text("Script.name")).map(JsSource::path);
    }

    Optional<String> source(int from, int to) {
        return from < 0 ? Optional.empty() : heap.substring(heap.field(address, "Script.source"), from, to);
    }

    /** From 1, or 0 if it cannot be told. */
    int lineAt(int position) {
        if (position < 0
                || position > Math.min(LONGEST_SOURCE, heap.stringLength(heap.field(address, "Script.source")))) {
            return 0;
        }
        long ends = heap.field(address, "Script.line_ends");
        int before = heap.is(ends, "FixedArray") ? searchLineEnds(ends, position) : countLineEnds(position);
        int offset = text("Script.source_url").isPresent() ? 0 : small(heap.field(address, LINE_OFFSET));
        return before < 0 ? 0 : before + offset + 1;
    }

    private int searchLineEnds(long ends, int position) {
        int low = 0;
        for (int high = heap.length(ends); low < high; ) {
            int middle = (low + high) >>> 1;
            if (small(heap.element(ends, middle)) < position) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private int countLineEnds(int position) {
        int count = 0;
        for (int from = 0; from < position; from += CHUNK) {
            int length = Math.min(CHUNK, position - from);
            // One more, to tell a carriage return that ends a line from one before a line feed.
            String text = source(from, from + length + 1).orElse("");
            if (text.length() < length) {
                return -1;
            }
            for (int at = 0; at < length; at++) {
                char next = text.charAt(at);
                if (next == '\n'
                        || next == 0x2028
                        || next == 0x2029
                        || (next == '\r' && !text.startsWith("\n", at + 1))) {
                    count++;
                }
            }
        }
        return count;
    }
}
