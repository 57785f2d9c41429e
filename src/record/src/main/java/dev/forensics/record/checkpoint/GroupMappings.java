package dev.forensics.record.checkpoint;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.change.MappingChanges;
import dev.forensics.record.code.CodeFile;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.memory.FileWatch;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.record.memory.SharedContent;
import dev.forensics.record.memory.SharedObject;
import dev.forensics.trace.checkpoint.Mapping;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a group's members had mapped at one look, and the files and shared objects behind that. */
final class GroupMappings implements AutoCloseable {
    final Map<RecordedProcess, List<MapsEntry>> maps = new LinkedHashMap<>();
    final Map<FileKey, Shared> shared = new LinkedHashMap<>();

    private final RecordedService service;
    private final RecordedGroup group;
    private final Set<MappedFile> checkedFiles = new HashSet<>();
    private @Nullable Set<FileWatch> watches;

    record Shared(SharedObject object, SharedContent content, List<SharedContent.View> views) {}

    /**
     * One member's mappings, as a checkpoint has them.
     *
     * @param sourceless pages that must be stored whatever they are, since no copy of a file has them
     */
    record Layout(List<Mapping> mappings, RangeSet sourceless, RangeSet privateFiles) {}

    GroupMappings(RecordedService service, RecordedGroup group, Map<RecordedProcess, List<MapsEntry>> maps) {
        this.service = service;
        this.group = group;
        this.maps.putAll(maps);
        maps.forEach((member, entries) -> member.probedCode.survey(entries, service.files));
    }

    static Map<RecordedProcess, List<MapsEntry>> read(Collection<RecordedProcess> members) {
        Map<RecordedProcess, List<MapsEntry>> maps = new LinkedHashMap<>();
        members.forEach(member -> maps.put(member, member.maps()));
        return maps;
    }

    FileKey keyOf(RecordedProcess member, MapsEntry entry) {
        return service.files.keyOf(member.pid, entry);
    }

    /** The keys of the shared mappings that pass the test. */
    Set<FileKey> sharedKeys(Predicate<MapsEntry> test) {
        Set<FileKey> keys = new HashSet<>();
        maps.forEach((member, entries) -> entries.stream()
                .filter(entry -> entry.shared() && test.test(entry))
                .forEach(entry -> keys.add(keyOf(member, entry))));
        return keys;
    }

    /** Fills {@link #shared}. With {@code addsNew}, objects that the group does not know yet become its own. */
    void openSharedObjects(boolean addsNew) {
        Set<FileKey> writable = new HashSet<>(group.objects.keySet());
        if (addsNew) {
            writable.addAll(sharedKeys(MappingChanges::isSharedObject));
        }
        if (writable.isEmpty()) {
            return;
        }
        Map<FileKey, List<SharedContent.View>> views = new LinkedHashMap<>();
        maps.forEach((member, entries) -> entries.stream()
                .filter(entry -> entry.shared() && writable.contains(keyOf(member, entry)))
                .forEach(entry -> views.computeIfAbsent(keyOf(member, entry), key -> new ArrayList<>())
                        .add(new SharedContent.View(member.pid, member.memory, entry))));
        views.forEach((key, mappings) -> shared.put(
                key,
                new Shared(
                        group.objects.computeIfAbsent(key, unused -> new SharedObject(service.journal)),
                        new SharedContent(mappings),
                        mappings)));
    }

    /** For a look at all members. */
    void dropUnmappedObjects() {
        group.objects.entrySet().removeIf(entry -> {
            boolean isUnmapped = !shared.containsKey(entry.getKey());
            if (isUnmapped) {
                entry.getValue().startOver();
                // Its last writes need not have set the time of modification.
                service.files.noteOwnWrite(entry.getKey().inode());
            }
            return isUnmapped;
        });
    }

    /** Whether an object is too large to be read blindly, so that only some of its pages are known. */
    boolean lacksSomeShared() {
        return shared.values().stream().anyMatch(one -> one.content.isPartial());
    }

    long staleSharedBytes() {
        return shared.values().stream()
                .mapToLong(one -> one.object.staleBytes())
                .sum();
    }

    /** One batch. False if there was nothing to compare. */
    boolean compareSomeShared() {
        Optional<Shared> next = shared.values().stream()
                .filter(one -> one.object.staleBytes() > 0)
                .findFirst();
        next.ifPresent(one -> one.object.compareSome(one.content));
        return next.isPresent();
    }

    /** The code that has to be scanned before the group can be exact. The scanning begins, on another thread. */
    List<CodeFile> codeToScan() {
        List<CodeFile> code = new ArrayList<>();
        maps.forEach((member, entries) -> {
            for (MapsEntry entry : member.needsPatching ? entries : List.<MapsEntry>of()) {
                if (entry.isExecutable() && !entry.shared()) {
                    Optional<MappedFile> file = service.files.find(member.pid, entry, -1);
                    if (member.group.life.isAtExec()) {
                        // The kernel has just mapped it, and a program may have been replaced in place.
                        file.ifPresent(service.files::refresh);
                    }
                    file.flatMap(MappedFile::code).ifPresent(code::add);
                }
            }
        });
        code.forEach(CodeFile::scanInBackground);
        return code;
    }

    /** Of all files that are mapped. The first call begins the searches for their writers. */
    Set<FileWatch> watches() {
        if (watches == null) {
            Set<FileWatch> all = new HashSet<>();
            Set<FileKey> objects = sharedKeys(MappingChanges::isSharedObject);
            objects.addAll(group.objects.keySet());
            maps.forEach((member, entries) -> {
                long lastPrivateInode = 0;
                for (MapsEntry entry : entries) {
                    // A library has one mapping at its start, and several more after it.
                    if (entry.shared() || entry.offset() == 0 || entry.inode() != lastPrivateInode) {
                        boolean isObject = entry.shared() && objects.contains(keyOf(member, entry));
                        service.files
                                .watches
                                .of(member.pid, entry, -1, isObject)
                                .ifPresent(all::add);
                    }
                    lastPrivateInode = entry.shared() ? 0 : entry.inode();
                }
            });
            group.outside.renewWriters(all);
            watches = all;
        }
        return watches;
    }

    /** False until it is known who else can write to those files. */
    boolean areWatchesSettled() {
        boolean areSettled = group.outside.areSettled(watches(), System.nanoTime());
        if (!areSettled) {
            watches().forEach(watch -> watch.awaitSearch(0));
        }
        return areSettled;
    }

    boolean hasKernelRing() {
        return maps.values().stream().flatMap(List::stream).anyMatch(MapsEntry::isKernelRing);
    }

    /** Opens the files that are new, and has them copied. The pause will see whether they have changed since. */
    void prepareFiles(RecordedProcess member) {
        for (MapsEntry entry : maps.getOrDefault(member, List.of())) {
            keyOf(member, entry);
            if (!entry.shared()) {
                service.files
                        .find(member.pid, entry, -1)
                        .ifPresent(file -> service.files.describe(file, entry, service.journal.segment()));
            }
        }
    }

    Layout layoutOf(RecordedProcess member) {
        List<Mapping> mappings = new ArrayList<>();
        RangeSet.Builder sourceless = new RangeSet.Builder();
        RangeSet.Builder privateFiles = new RangeSet.Builder();
        for (MapsEntry entry : maps.getOrDefault(member, List.of())) {
            Mapping mapping = describe(member, entry);
            mappings.add(mapping);
            if (entry.isVdso() || (entry.isFile() && mapping.kind() == Mapping.Kind.ANONYMOUS)) {
                sourceless.add(entry.start(), entry.end());
            } else if (mapping.kind() == Mapping.Kind.FILE && entry.isWritable()) {
                privateFiles.add(entry.start(), entry.end());
            }
        }
        return new Layout(mappings, sourceless.build(), privateFiles.build());
    }

    boolean sharesMemory(Layout layout) {
        return layout.mappings.stream().anyMatch(mapping -> mapping.kind() == Mapping.Kind.SHARED)
                || checkedFiles.stream().anyMatch(MappedFile::isWritableByService);
    }

    private Mapping describe(RecordedProcess member, MapsEntry entry) {
        Shared one = entry.shared() ? shared.get(keyOf(member, entry)) : null;
        if (one != null) {
            return one.object.describe(entry);
        }
        Optional<MappedFile> file = service.files.find(member.pid, entry, -1);
        if (file.isPresent() && member.group.life.isAtExec() && checkedFiles.add(file.get())) {
            service.files.refresh(file.get());
        }
        return file.isPresent() ? describe(file.get(), entry) : MappingChanges.withoutSource(entry);
    }

    private Mapping describe(MappedFile file, MapsEntry entry) {
        if (checkedFiles.add(file)) {
            service.files.dropOutdatedCopies(file);
        }
        return service.files.describe(file, entry, service.journal.segment());
    }

    /** After all layouts. */
    void watchFiles() {
        if (service.files.takeNewDataFiles() || !shared.isEmpty()) {
            service.watchFiles();
        }
    }

    /** Before its memory is closed. */
    void forget(RecordedProcess member) {
        maps.remove(member);
        shared.values().forEach(one -> one.content.dropViewsOf(member.pid));
    }

    @Override
    public void close() {
        shared.values().forEach(one -> one.content.close());
        shared.clear();
    }
}
