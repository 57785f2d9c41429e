package dev.forensics.record.checkpoint;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.SocketName;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The names of a checkpoint's threads and descriptors. They are for people, so they are kept cheap rather than complete. */
final class Labels {
    private static final int MOST_DESCRIPTORS = 1024;

    private static final int MOST_THREADS = 256;

    private final Map<RecordedProcess, Map<Integer, String>> linksBeforePause = new HashMap<>();
    private boolean areLinksExact;

    /** Shortly before the pause. A process that already stands still needs no second look, and several have no time. */
    void prepare(RecordedGroup group, boolean isHeldUp) {
        if (!isHeldUp || group.members.size() == 1) {
            group.activeMembers().forEach(member -> linksBeforePause.put(member, readDescriptors(member)));
        }
        areLinksExact = isHeldUp;
    }

    /** Numbers are reused, so one that names different things before and after the pause gets no name. */
    private Map<Integer, String> linksDuringPause(RecordedProcess process) {
        Map<Integer, String> links = new TreeMap<>(linksBeforePause.getOrDefault(process, Map.of()));
        Map<Integer, String> linksNow =
                areLinksExact && linksBeforePause.containsKey(process) ? Map.of() : readDescriptors(process);
        linksNow.forEach((number, link) ->
                links.merge(number, link, (before, after) -> after.isEmpty() || before.equals(after) ? before : null));

        return links;
    }

    private static Map<Integer, String> readDescriptors(RecordedProcess process) {
        Map<Integer, String> links = new TreeMap<>();
        ProcFiles.descriptors(process.pid).stream()
                .limit(MOST_DESCRIPTORS)
                .forEach(number -> links.put(number, ProcFiles.link(process.pid, "fd/" + number)));
        return links;
    }

    /** After the pause. */
    ProcessImage add(RecordedProcess process, ProcessImage image) {
        Map<Integer, String> descriptors = new TreeMap<>();
        Map<Integer, String> links = linksDuringPause(process);
        process.socketNames.keySet().retainAll(Set.copyOf(links.values()));
        links.forEach((number, link) -> descriptors.put(
                number,
                link.startsWith("socket:")
                        ? process.socketNames.computeIfAbsent(link, unused -> nameSocket(process, number, link))
                        : link));
        Map<Integer, String> names = new HashMap<>();
        boolean sharesOurPids = process.pid == image.pid();
        for (int tid :
                ProcFiles.threads(process.pid).stream().limit(MOST_THREADS).toList()) {
            names.put(
                    sharesOurPids ? tid : ProcFiles.statusNumber(tid, "NSpid"),
                    ProcFiles.text(tid, "comm").strip());
        }
        List<ThreadImage> threads = image.threads().stream()
                .map(thread -> thread.withName(names.getOrDefault(thread.tid(), "")))
                .toList();
        return image.withLabels(threads, descriptors);
    }

    private static String nameSocket(RecordedProcess process, int number, String link) {
        return Descriptor.of(process.handle.borrow(number))
                .map(socket -> {
                    try (socket) {
                        boolean isSame = socket.status()
                                .map(status -> link.equals("socket:[" + status.inode() + "]"))
                                .orElse(false);
                        return isSame ? SocketName.of(socket).orElse(link) : link;
                    }
                })
                .orElse(link);
    }
}
