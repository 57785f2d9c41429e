package dev.forensics.report.cause;

import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.report.unwind.StackFrame;
import org.jspecify.annotations.Nullable;

/** Explains an exception or a panic by the line that threw it. */
public record FailureCause(FailureSearch search, Explanation explanation, FailureSearch.Found found) {
    private static final int LONGEST_HEADLINE = 200;

    /** Such as {@code KeyError: 'plan' in price (shop.py:12)}. */
    public static String headline(FailureSearch.Found found) {
        return ProgramText.cut(found.sighting().failure().describe(), LONGEST_HEADLINE)
                + found.sighting()
                        .ownFrame()
                        .map(frame -> ", in " + frame.describe())
                        .orElse("");
    }

    /** What a reader must know of the values, if they are not those of the throw. */
    public static @Nullable String note(FailureSearch.Found found) {
        return switch (found.source()) {
            case THROW -> null;
            case SIMILAR_THROW -> "It is inferred: this throw fits best, but may be another than the one in question.";
            case MEMORY -> "It is read from the memory after the throw, so values may have changed since.";
            case TRACEBACK -> "It is inferred from the last traceback that the process printed.";
        };
    }

    public void explain(boolean isFatal) {
        ProcessLanguages.Sighting sighting = found.sighting();
        StackFrame own = sighting.ownFrame().orElse(null);
        String type = sighting.failure().type();
        TrailLink link = search.scene()
                .links()
                .ofThrow(
                        "Thread " + sighting.tid() + " throws " + type + ".",
                        sighting.tid(),
                        found.event(),
                        found.moment() == null ? null : found.moment().toString(),
                        own == null ? null : own.withLocals(null),
                        sighting.failure().stack().stream()
                                .map(frame -> frame.withLocals(null))
                                .toList());
        explanation.blame(
                found.source() == FailureSearch.Source.TRACEBACK || found.source() == FailureSearch.Source.SIMILAR_THROW
                        ? link.inferredFrom(new TrailLink.Evidence(null, null, null, null, null, null))
                        : link,
                (sighting.place().equals(sighting.ownFrame())
                                ? "This line throws the "
                                : "This line's call throws the ")
                        + type
                        + (isFatal ? " that ends the process." : "."));
        explanation.end = found.isAtThrow() ? null : whyNotReached();
    }

    private String whyNotReached() {
        if (search.scene().isObserved()) {
            return "The throw was only observed, so it cannot be replayed.";
        }
        return search.hindrance()
                .orElse("The replay does not reach the throw, which came before the window or the exact stretch.");
    }
}
