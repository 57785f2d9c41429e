package dev.forensics.daemon.incident;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.trace.status.StoredIncident;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A folder that is away fails each write, as a full disk does. */
class UnwrittenStateTest {
    private static final String ID = "shop-20270101-120000";

    private DataDirectory data;
    private IncidentCatalog catalog;
    private StoredIncident incident;

    @BeforeEach
    void storeOne(@TempDir Path directory) throws IOException {
        data = DataDirectory.open(directory);
        catalog = new IncidentCatalog(data);
        incident = IncidentFacts.guess(ID, Files.createFile(catalog.fileOf(ID, true)));
    }

    private IncidentCatalog catalogAfterRestart() {
        IncidentCatalog next = new IncidentCatalog(data);
        next.load();
        return next;
    }

    @Test
    void factsAreWrittenOnceTheyCanBe() throws IOException {
        Files.delete(data.catalog());
        catalog.note(incident.awaitingUpload());
        catalog.note(incident.uploadedTo("s3://bucket/a"));
        assertThat(catalog.writeUnwritten()).isEmpty();
        assertThat(catalog.isWritten(ID)).isFalse();

        Files.createDirectory(data.catalog());
        assertThat(catalog.writeUnwritten()).hasSize(1);
        assertThat(catalog.writeUnwritten()).isEmpty();
        assertThat(catalogAfterRestart().all()).singleElement().matches(StoredIncident::wasUploaded);
    }

    @Test
    void anUploadIsWrittenOnceItCanBeUnlessItIsDone() throws IOException {
        UploadQueue queue = new UploadQueue(data.uploads());
        PendingUpload upload = PendingUpload.of(incident, "host", null);
        String done = "cart-20270101-120000";
        Files.delete(data.uploads());
        queue.save(upload);
        queue.save(upload.withWholeObject());
        queue.save(PendingUpload.of(
                IncidentFacts.guess(done, Files.createFile(catalog.fileOf(done, true))), "host", null));
        queue.remove(done);

        Files.createDirectory(data.uploads());
        queue.writeUnwritten();
        UploadQueue next = new UploadQueue(data.uploads());
        next.load(catalogAfterRestart());
        assertThat(next.all()).containsExactly(upload.withWholeObject());
    }
}
