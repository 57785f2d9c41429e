package dev.forensics.debug.events;

import java.util.function.Consumer;

/** Events that are in the order of their times, and that are worked out only when they are due. */
interface EventSource extends AutoCloseable {
    /** From the start of the window. Nothing that is still to come is earlier. */
    long timeNs();

    /** Gives the next event, or gets nearer to it. False if there is nothing more. */
    boolean advance(Consumer<DecodedEvent> sink);

    @Override
    default void close() {}
}
