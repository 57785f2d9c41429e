package dev.forensics.store.s3;

import dev.forensics.trace.disk.DataFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends a file that does not change, in parts. The caller keeps the progress, so going on after a restart takes no
 * permission but to write.
 *
 * <p>A small file goes the same way: the store's reason is lost when it refuses a large body, and the first request has none.
 */
public final class FileUpload {
    private static final long SMALLEST_PART = 8 << 20;
    private static final long MOST_PARTS = 2000;

    /** {@code etags} are those of the first parts. */
    public record PartsSent(String uploadId, long partBytes, List<String> etags) {
        public long bytes() {
            return partBytes * etags.size();
        }

        PartsSent and(String etag) {
            return new PartsSent(
                    uploadId,
                    partBytes,
                    Stream.concat(etags.stream(), Stream.of(etag)).toList());
        }
    }

    private final Bucket bucket;
    private final String key;
    private final Consumer<PartsSent> onProgress;

    /** {@code onProgress} may throw to end the upload. */
    public FileUpload(Bucket bucket, String key, Consumer<PartsSent> onProgress) {
        this.bucket = bucket;
        this.key = key;
        this.onProgress = onProgress;
    }

    public void send(Path path, @Nullable PartsSent earlier) throws IOException {
        try (DataFile file = DataFile.forReading(path)) {
            long size = file.size();
            if (earlier == null || !resume(file, earlier)) {
                long partBytes = Math.max(SMALLEST_PART, size / MOST_PARTS + 1);
                PartsSent none = new PartsSent(bucket.beginUpload(key), partBytes, List.of());
                onProgress.accept(none);
                sendRest(file, none);
            }
        }
    }

    /** False if the store has forgotten the upload. */
    private boolean resume(DataFile file, PartsSent earlier) throws IOException {
        try {
            sendRest(file, earlier);
            return true;
        } catch (StoreException e) {
            if (e.kind() != StoreException.Kind.UPLOAD_LOST) {
                throw e;
            }
            return false;
        }
    }

    private void sendRest(DataFile file, PartsSent from) throws IOException {
        PartsSent sent = from;
        while (sent.bytes() < file.size()) {
            FileSlice part = new FileSlice(file, sent.bytes(), Math.min(sent.partBytes(), file.size() - sent.bytes()));
            sent = sent.and(bucket.putPart(key, sent.uploadId(), sent.etags().size() + 1, part));
            onProgress.accept(sent);
        }
        bucket.completeUpload(key, sent.uploadId(), sent.etags());
    }
}
