package dev.forensics.record.change;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.memory.FileWatch;
import dev.forensics.record.memory.SharedObject;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCodec;
import java.util.List;

/** Tells the stream what the service's own writes to a file have changed in the mappings of that file. */
public final class FileWrites {
    /** More than this is a change of the file's size or of its holes, and may be mostly holes. */
    private static final long LARGEST_PLAIN_CHANGE = 1 << 20;

    private FileWrites() {}

    public static void onFileChanged(RecordedService service, RecordedProcess writer, Request request) {
        service.files.noteOwnWrite(request.first());
        List<FileWatch> watches = service.files.watches.noteOwnWrite(request.first());
        watches.forEach(writer.group.outside::settleBriefly);
        long first = Kernel.pageStart(Math.max(0, request.second()));
        long last = Kernel.pageEnd(first + Kernel.PAGE_BYTES + Math.max(0, Math.min(request.third(), 1L << 60)));
        RangeSet renewed = renewViews(service, writer, request.first(), RangeSet.of(first, last));
        for (RecordedProcess process : service.allProcesses()) {
            for (MapsEntry entry : process.isActive() ? process.maps() : List.<MapsEntry>of()) {
                if (!entry.isFile() || entry.inode() != request.first()) {
                    continue;
                }
                RangeSet offsets = RangeSet.of(first, last).within(entry.offset(), entry.offset() + entry.length());
                SharedObject object = process.group.objects.get(service.files.keyOf(process.pid, entry));
                if (object != null && entry.shared()) {
                    object.markStale(offsets);
                }
                if (process.group.equals(writer.group)) {
                    boolean showsRenewed = entry.shared() && (object != null || process.equals(writer));
                    RangeSet pages = offsets.minus(showsRenewed ? renewed : RangeSet.EMPTY)
                            .shifted(entry.start() - entry.offset());
                    process.setSharesMemory(true);
                    RangeSet lost = MappingChanges.logContent(process, pages);
                    if (!lost.isEmpty() && process.equals(writer)) {
                        // Should the file grow again, these pages come back as zeros.
                        logZeros(
                                process,
                                service.files.keyOf(process.pid, entry),
                                entry.within(lost.start(0), lost.end(0)));
                    }
                } else if (!offsets.isEmpty()) {
                    watches.stream().filter(watch -> watch.isShownBy(entry)).forEach(process.group.outside::revoke);
                }
            }
        }
    }

    /** Logs a large change as a new mapping with its data, which reads no holes. Returns the offsets that this covers. */
    private static RangeSet renewViews(RecordedService service, RecordedProcess writer, long inode, RangeSet changed) {
        List<MapsEntry> views = changed.byteCount() <= LARGEST_PLAIN_CHANGE
                ? List.of()
                : writer.maps().stream()
                        .filter(entry -> entry.isFile() && entry.shared() && entry.inode() == inode)
                        .toList();
        if (views.stream().allMatch(entry -> entry.length() <= LARGEST_PLAIN_CHANGE)) {
            return RangeSet.EMPTY;
        }
        RangeSet renewed = RangeSet.EMPTY;
        for (MapsEntry entry : views) {
            RangeSet offsets = changed.within(entry.offset(), entry.offset() + entry.length());
            if (!offsets.isEmpty()) {
                long distance = entry.start() - entry.offset();
                MapsEntry part = entry.within(offsets.start(0) + distance, offsets.end(0) + distance);
                logZeros(writer, service.files.keyOf(writer.pid, entry), part);
                MappingChanges.logData(writer, entry, part);
                renewed = renewed.union(offsets);
            }
        }
        return renewed;
    }

    /** An observed thread is about to write, and will not tell what, so no group that maps the file can stay exact. */
    public static void beforeObservedWrites(RecordedService service, long inode) {
        service.files.expectUnreportedWrites(inode);
        for (RecordedProcess process : service.allProcesses()) {
            if (process.group.isExact()
                    && process.isActive()
                    && process.maps().stream().anyMatch(entry -> entry.isFile() && entry.inode() == inode)) {
                process.group.observe(ObserveReason.UNSUPPORTED);
            }
        }
    }

    private static void logZeros(RecordedProcess process, FileKey key, MapsEntry tail) {
        SharedObject object = tail.shared() ? process.group.objects.get(key) : null;
        Mapping mapping = object == null ? MappingChanges.withoutSource(tail) : object.describe(tail);
        process.group.append(EventCodec.encode(new Event.Mapped(mapping, object != null)));
    }

    /**
     * Before a checkpoint. A write through a shared mapping also shows in the untouched pages of a private one, which in
     * replay are copies. No event marks such a write, so the copies can only catch up here.
     */
    public static void logPrivateViews(RecordedService service, RecordedProcess process, List<MapsEntry> maps) {
        for (MapsEntry entry : maps) {
            if (entry.isFile()
                    && !entry.shared()
                    && process.group.objects.containsKey(service.files.keyOf(process.pid, entry))) {
                RangeSet view = RangeSet.of(entry.start(), entry.end());
                MappingChanges.logContent(
                        process, view.minus(process.memory.pageMap().privatePages(view)));
            }
        }
    }
}
