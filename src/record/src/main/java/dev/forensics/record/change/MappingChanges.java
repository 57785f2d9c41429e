package dev.forensics.record.change;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.KnownMappings;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.group.CheckpointReason;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.record.memory.SharedContent;
import dev.forensics.record.memory.SharedObject;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCodec;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Tells the stream what new mappings hold. */
public final class MappingChanges {
    private static final int ACCESS_MODE_MASK = 3;
    private static final int READ_WRITE = 2;

    private MappingChanges() {}

    /** Whether a mapping is, by its looks, of memory that someone can write and others see. */
    public static boolean isSharedObject(MapsEntry entry) {
        return entry.shared()
                && (entry.isWritable()
                        || entry.isAnonymousShared()
                        || FileKey.of(entry).isSystemV());
    }

    public static Mapping withoutSource(MapsEntry entry) {
        Mapping.Kind kind = entry.isStack()
                ? Mapping.Kind.STACK
                : entry.isVdso()
                        ? Mapping.Kind.VDSO
                        : entry.isKernelData() ? Mapping.Kind.KERNEL_DATA : Mapping.Kind.ANONYMOUS;
        return new Mapping(entry.start(), entry.end(), entry.protection(), kind, 0, 0, entry.name());
    }

    public static void onMapped(RecordedService service, RecordedProcess process, Request request) {
        long end = request.first() + request.second();
        int descriptor = (int) request.third();
        for (MapsEntry whole : process.memory.mapsOverlapping(request.first(), end)) {
            if (whole.isKernelRing()) {
                process.group.outside.noteKernelRing();
                process.group.observe(ObserveReason.ASYNCHRONOUS_IO);
            } else if (whole.isFile() && AgentMemory.PROGRAM_ADDRESSES.contains(whole.start())) {
                MapsEntry entry = whole.within(request.first(), end);
                FileKey key = service.files.keyOf(process.pid, whole, descriptor);
                boolean isObject = isSharedObject(entry)
                        || (entry.shared()
                                && (process.group.objects.containsKey(key) || isOpenForWriting(process, descriptor)));
                Optional<RecordedGroup> owner =
                        entry.shared() ? service.otherOwnerOf(key, process.group) : Optional.empty();
                service.files
                        .watches
                        .of(process.pid, whole, descriptor, isObject || owner.isPresent())
                        .ifPresent(watch -> process.group.outside.watchNew(watch, entry));
                if (!process.group.isExact()) {
                    return;
                }
                if (owner.isPresent()) {
                    process.setSharesMemory(true);
                    service.merge(process.group, owner.get());
                } else if (isObject) {
                    mapObject(service, process, whole, entry);
                } else {
                    Optional<MappedFile> file = service.files.find(process.pid, whole, descriptor);
                    mapFile(service, process, request, file, entry);
                    if (file.isPresent() && !file.get().isElf() && isOpenForWriting(process, descriptor)) {
                        // A write to the file shows in the mapping, also in that of a child.
                        file.get().expectOwnWrites();
                        process.setSharesMemory(true);
                    }
                }
            }
        }
    }

    private static boolean isOpenForWriting(RecordedProcess process, int descriptor) {
        List<String> flags = descriptor < 0 ? List.of() : ProcFiles.field(process.pid, "fdinfo/" + descriptor, "flags");
        return !flags.isEmpty() && (Long.parseLong(flags.get(0), 8) & ACCESS_MODE_MASK) == READ_WRITE;
    }

    private static void mapFile(
            RecordedService service,
            RecordedProcess process,
            Request request,
            Optional<MappedFile> file,
            MapsEntry entry) {
        if (file.isEmpty()) {
            process.group.append(EventCodec.encode(new Event.Mapped(withoutSource(entry), false)));
            logContent(process, RangeSet.of(entry.start(), entry.end()));
            return;
        }
        if (process.group.objects.containsKey(service.files.keyOf(process.pid, entry))) {
            service.files.noteOwnWrite(entry.inode());
        }
        service.files.refresh(file.get());
        Mapping mapping = service.files.describe(file.get(), entry, process.group.stream.segment());
        process.group.append(EventCodec.encode(new Event.Mapped(mapping, false)));
        if (service.files.takeNewDataFiles()) {
            service.watchFiles();
        }
        boolean hasSpecialCode =
                entry.isExecutable() && CodeChanges.prepareNewMapping(service, process, request, entry);
        if (!hasSpecialCode && entry.length() == request.second() && file.get().isSettled()) {
            offerForNextTime(service, process, request, file.get().status(), entry, mapping);
        }
    }

    /** An agent may log this event itself when it maps the unchanged file again (see known_files.c). */
    private static void offerForNextTime(
            RecordedService service,
            RecordedProcess process,
            Request request,
            FileStatus file,
            MapsEntry mapped,
            Mapping mapping) {
        if ((int) request.third() < 0) {
            return;
        }
        new KnownMappings(process.memory)
                .offer(file, mapped, EventCodec.encodeAfterAddress(new Event.Mapped(mapping, false)))
                .filter(entry -> process.mailbox.isWaitingFor(request))
                .ifPresent(entry -> {
                    process.mailbox.answer(request, Abi.ANSWER_DONE, 1);
                    if (process.group.stream.segment() == service.journal.segment()) {
                        service.files.planOf(process.info.executable()).learn(entry, service.arena.watchedGeneration());
                        service.files.watches.plan(process.info.executable(), service.files.keyOf(process.pid, mapped));
                    }
                });
    }

    private static void mapObject(RecordedService service, RecordedProcess process, MapsEntry whole, MapsEntry entry) {
        RecordedGroup group = process.group;
        FileKey key = service.files.keyOf(process.pid, whole);
        boolean isNew = !group.objects.containsKey(key);
        SharedObject object = group.objects.computeIfAbsent(key, unused -> new SharedObject(service.journal));
        process.setSharesMemory(true);
        process.views.markOutdated();
        group.append(EventCodec.encode(new Event.Mapped(object.describe(entry), true)));
        if (!(isNew && entry.isAnonymousShared())) {
            logData(process, whole, entry);
        }
        if (isNew) {
            service.watchFiles();
            if (hasOtherViews(service, process, whole)) {
                // Replay has been treating those as copies of a file.
                group.life.fallOutOfStep();
                group.requireCheckpoint(CheckpointReason.SHARED_MEMORY);
            }
        }
    }

    /** For a part of a shared mapping in which replay has zeros. It leaves the holes alone. */
    static void logData(RecordedProcess process, MapsEntry whole, MapsEntry part) {
        long distance = part.start() - part.offset();
        try (SharedContent content =
                new SharedContent(List.of(new SharedContent.View(process.pid, process.memory, whole)))) {
            content.forEachPage(
                    RangeSet.of(part.start(), part.end()).shifted(-distance),
                    (offset, pages, at) -> process.group.append(EventCodec.encodePatch(
                            process.info.serial(),
                            offset + distance,
                            Arrays.copyOfRange(pages, at, at + Kernel.PAGE_BYTES))));
            if (content.isPartial()) {
                process.group.observe(ObserveReason.LONG_PAUSE);
            }
        }
    }

    private static boolean hasOtherViews(RecordedService service, RecordedProcess mapper, MapsEntry mapped) {
        FileKey key = service.files.keyOf(mapper.pid, mapped);
        return !mapped.isAnonymousShared()
                && mapper.group.activeMembers().stream()
                        .anyMatch(member -> member.maps().stream()
                                .anyMatch(entry -> entry.shared()
                                        && service.files
                                                .keyOf(member.pid, entry)
                                                .equals(key)
                                        && !(member.equals(mapper) && entry.start() == mapped.start())));
    }

    /** Returns the pages that cannot be read, which lie beyond the end of their file. */
    public static RangeSet logContent(RecordedProcess process, RangeSet pages) {
        RangeSet.Builder unreadable = new RangeSet.Builder();
        int batchBytes = ProcessMemory.MAX_PAGES_PER_READ * Kernel.PAGE_BYTES / 4;
        for (int range = 0; range < pages.rangeCount(); range++) {
            for (long at = pages.start(range); at < pages.end(range); at += batchBytes) {
                byte[] content = process.memory.read(at, (int) Math.min(batchBytes, pages.end(range) - at));
                process.probedCode.hideProbes(at, content);
                process.group.append(EventCodec.encodePatch(process.info.serial(), at, content));
                if (content.length < batchBytes) {
                    unreadable.add(at + content.length, pages.end(range));
                    break;
                }
            }
        }
        return unreadable.build();
    }
}
