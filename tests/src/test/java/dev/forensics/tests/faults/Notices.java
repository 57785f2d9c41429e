package dev.forensics.tests.faults;

import dev.forensics.record.api.GapCause;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecorderListener;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;

/** All that a recorder has told its listener. */
class Notices implements RecorderListener {
    final List<GapCause> gaps = new CopyOnWriteArrayList<>();
    final List<ObserveReason> switches = new CopyOnWriteArrayList<>();
    final List<ProcessInfo> ended = new CopyOnWriteArrayList<>();
    final List<String> warnings = new CopyOnWriteArrayList<>();

    @Override
    public void observingBegan(ObserveReason reason) {
        switches.add(reason);
    }

    @Override
    public void gapBegan(GapCause cause) {
        gaps.add(cause);
    }

    @Override
    public void gapRelabelled(GapCause cause) {
        gaps.set(gaps.size() - 1, cause);
    }

    @Override
    public void processEnded(ProcessInfo process) {
        ended.add(process);
    }

    @Override
    public void warned(String text) {
        warnings.add(text);
    }

    void awaitGap(GapCause cause) {
        Waiting.until("a gap of " + cause, () -> gaps, seen -> seen.contains(cause));
    }

    void awaitObserving(ObserveReason reason) {
        Waiting.until("observing because of " + reason, () -> switches, seen -> seen.contains(reason));
    }

    ProcessInfo awaitEnd(Predicate<ProcessInfo> isIt) {
        Waiting.until("the end", () -> ended, all -> all.stream().anyMatch(isIt));
        return ended.stream().filter(isIt).findFirst().orElseThrow();
    }
}
