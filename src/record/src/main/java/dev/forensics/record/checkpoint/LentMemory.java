package dev.forensics.record.checkpoint;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.trace.event.EventCodec;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * The buffers of a process's pending io_uring and AIO requests, at an exact checkpoint. The kernel goes on writing to
 * them in the pause. So those that it may have written are read once more, and those very bytes go both into the
 * checkpoint and into the stream.
 */
final class LentMemory {
    private final RecordedProcess member;
    private final RangeSet bytes;
    private final RangeSet devicePages;
    private final RangeSet changedPages;
    private final boolean isPartlyShared;

    /** After the member's pages have been copied. */
    LentMemory(RecordedProcess member, List<MapsEntry> maps) {
        this.member = member;
        this.bytes = member.rings.lentBytes();
        this.devicePages = member.rings.bytesLentToDevices().wholePages();
        this.changedPages = bytes.wholePages()
                .intersection(member.pages.copiedSinceCheckpoint())
                .union(devicePages);
        this.isPartlyShared = !bytes.isEmpty()
                && maps.stream()
                        .anyMatch(entry -> entry.shared()
                                && !bytes.within(entry.start(), entry.end()).isEmpty());
    }

    /** A shared object's pages are read at a moment that the stream cannot be given. */
    boolean canBeLogged(PauseClock clock) {
        return !isPartlyShared && clock.mightRead(2 * changedPages.byteCount());
    }

    /** For a checkpoint that no events lead up to. Write tracking misses what a device has written. */
    boolean copy(BooleanSupplier awaitRoom) {
        return member.pages.copyAgain(devicePages, awaitRoom, (page, content, at) -> {});
    }

    /** Like {@link #copy}, false if there was no room in time. */
    boolean copyAndLog(BooleanSupplier awaitRoom) {
        return member.pages.copyAgain(changedPages, awaitRoom, (page, content, at) -> {
            RangeSet parts = bytes.within(page, page + Kernel.PAGE_BYTES);
            for (int part = 0; part < parts.rangeCount(); part++) {
                byte[] lent = Arrays.copyOfRange(
                        content, at + (int) (parts.start(part) - page), at + (int) (parts.end(part) - page));
                member.group.append(EventCodec.encodePatch(member.info.serial(), parts.start(part), lent));
            }
        });
    }
}
