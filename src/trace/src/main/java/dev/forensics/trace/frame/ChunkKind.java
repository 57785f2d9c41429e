package dev.forensics.trace.frame;

/** What a chunk of a recording holds. The store interprets only {@link #PAGES} and {@link #RETAIN}. */
public enum ChunkKind {
    EVENTS,
    CHECKPOINT,
    PAGES,
    RETAIN,
    NOTE,
    OBSERVED
}
