package dev.forensics.tests.attach;

import dev.forensics.record.ServiceRecorder;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.observed.ObservedLog;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A recorder's window, sealed while it goes on, with the calls that were observed in it. */
record Window(Path file, Manifest manifest, List<ObservedEvent.Call> calls) {
    static Window of(ServiceRecorder recorder, Path directory) throws IOException {
        Path file = Files.createTempDirectory(directory, "window").resolve("snapshot.incident");
        Manifest manifest = recorder.seal(file, Trigger.SNAPSHOT);
        List<ObservedEvent.Call> calls = new ArrayList<>();
        try (IncidentFile incident = IncidentFile.open(file)) {
            for (ObservedEvent event : new ObservedLog(incident).forwards(0, Long.MAX_VALUE)) {
                if (event instanceof ObservedEvent.Call call) {
                    calls.add(call);
                }
            }
        }
        return new Window(file, manifest, calls);
    }

    /** Why each stretch was observed, and "exact" for the others. */
    List<String> stretches() {
        return manifest.stretches().stream()
                .map(stretch -> stretch.isExact() ? stretch.mode() : stretch.reason())
                .toList();
    }

    List<String> excerpts() {
        return calls.stream()
                .flatMap(call -> call.excerpts().stream())
                .map(excerpt -> StandardCharsets.ISO_8859_1
                        .decode(excerpt.bytes().duplicate())
                        .toString())
                .toList();
    }
}
