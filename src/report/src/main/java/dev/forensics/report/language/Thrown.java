package dev.forensics.report.language;

import org.jspecify.annotations.Nullable;

/**
 * A failure as it is thrown, or as it ends the process.
 *
 * @param identity the same for all throws of one failure. See {@link RuntimeReader#isThrowOf}.
 * @param isRethrow whether it was thrown before, and is only passed on
 * @param descriptor the connection that the failing code serves, where the thread's last input may be another's
 * @param object where it lies, in a runtime whose collector moves it
 */
public record Thrown(
        Failure failure,
        long identity,
        boolean isRethrow,
        @Nullable Integer descriptor,
        @Nullable HeapPlace object) {
    /** An address tells an object from all others for as long as the count of collections stays the same. */
    public record HeapPlace(long address, long collections) {}

    public Thrown(Failure failure, long identity, boolean isRethrow, @Nullable Integer descriptor) {
        this(failure, identity, isRethrow, descriptor, null);
    }

    public Thrown(Failure failure, long identity, boolean isRethrow) {
        this(failure, identity, isRethrow, null);
    }

    public Thrown withFailure(Failure other) {
        return new Thrown(other, identity, isRethrow, descriptor, object);
    }
}
