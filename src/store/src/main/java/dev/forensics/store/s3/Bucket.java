package dev.forensics.store.s3;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;

/** One bucket of a store. Thread-safe. */
public final class Bucket implements AutoCloseable {
    private static final String BINARY = "application/octet-stream";
    private static final long SLOWEST_BYTES_PER_SECOND = 32 << 10;

    public record Entry(String key, long bytes, Instant modified) {}

    private final String name;
    private final String store;
    private final long bytesPerSecond;
    private final DefaultCredentialsProvider credentials;
    private final S3Client client;

    /** Sends nothing yet. */
    public Bucket(String name, StoreAccess access) {
        URI endpoint = S3Clients.endpoint(access);
        this.name = name;
        this.store = endpoint == null ? "Amazon S3" : "the store at " + endpoint;
        this.bytesPerSecond = access.bytesPerSecond();
        this.credentials = DefaultCredentialsProvider.builder().build();
        this.client = S3Clients.create(access, endpoint, credentials);
    }

    public String name() {
        return name;
    }

    /** All objects whose keys begin so, with one request for each thousand. */
    public List<Entry> list(String prefix) {
        List<Entry> entries = new ArrayList<>();
        return call(prefix, s3 -> {
            s3.listObjectsV2Paginator(list -> list.bucket(name).prefix(prefix))
                    .contents()
                    .forEach(object -> entries.add(new Entry(object.key(), object.size(), object.lastModified())));
            return entries;
        });
    }

    /** The stream's failures are {@link StoreException}s too. */
    public InputStream read(String key) {
        return new ObjectDownload(this, key);
    }

    public void put(String key, byte[] content) {
        put(key, content, null);
    }

    /** False if the key was taken. A store without conditional writes always says true. */
    public boolean putIfAbsent(String key, byte[] content) {
        try {
            put(key, content, "*");
        } catch (StoreException e) {
            switch (e.kind()) {
                case EXISTS -> {
                    return false;
                }
                case NOT_IMPLEMENTED -> put(key, content);
                default -> throw e;
            }
        }
        return true;
    }

    private void put(String key, byte[] content, @Nullable String ifNoneMatch) {
        String md5;
        try {
            md5 = FileSlice.md5(new ByteArrayInputStream(content));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        call(
                key,
                s3 -> s3.putObject(
                        put -> put.bucket(name)
                                .key(key)
                                .contentMD5(md5)
                                .contentType(key.endsWith(".json") ? "application/json" : BINARY)
                                .ifNoneMatch(ifNoneMatch)
                                .overrideConfiguration(limits -> limits.apiCallAttemptTimeout(timeFor(content.length))),
                        RequestBody.fromBytes(content)));
    }

    public void delete(String key) {
        call(key, s3 -> s3.deleteObject(delete -> delete.bucket(name).key(key)));
    }

    String beginUpload(String key) {
        return call(
                        key,
                        s3 -> s3.createMultipartUpload(
                                begin -> begin.bucket(name).key(key).contentType(BINARY)))
                .uploadId();
    }

    /** Returns the part's ETag. Parts count from one. */
    String putPart(String key, String uploadId, int number, FileSlice content) throws IOException {
        String md5 = FileSlice.md5(content.open());
        return call(
                        key,
                        s3 -> s3.uploadPart(
                                part -> part.bucket(name)
                                        .key(key)
                                        .uploadId(uploadId)
                                        .partNumber(number)
                                        .contentMD5(md5)
                                        .overrideConfiguration(
                                                limits -> limits.apiCallAttemptTimeout(timeFor(content.length()))),
                                bodyOf(content)))
                .eTag();
    }

    void completeUpload(String key, String uploadId, List<String> etags) {
        List<CompletedPart> parts = IntStream.range(0, etags.size())
                .mapToObj(i -> CompletedPart.builder()
                        .partNumber(i + 1)
                        .eTag(etags.get(i))
                        .build())
                .toList();
        call(
                key,
                s3 -> s3.completeMultipartUpload(complete ->
                        complete.bucket(name).key(key).uploadId(uploadId).multipartUpload(all -> all.parts(parts))));
    }

    public void abortUpload(String key, String uploadId) {
        call(
                key,
                s3 -> s3.abortMultipartUpload(
                        abort -> abort.bucket(name).key(key).uploadId(uploadId)));
    }

    private static RequestBody bodyOf(FileSlice content) {
        return RequestBody.fromContentProvider(content::open, content.length(), BINARY);
    }

    /** A socket's timeout covers only reading, so a store that stops taking bytes would hold a write for ever. */
    private Duration timeFor(long bytes) {
        return Duration.ofSeconds(60 + bytes / Math.min(bytesPerSecond / 2, SLOWEST_BYTES_PER_SECOND));
    }

    <T> T call(String key, Function<S3Client, T> request) {
        try {
            return request.apply(client);
        } catch (SdkException | UncheckedIOException e) {
            throw e.getCause() instanceof StoreException own ? own : explain(e, key);
        }
    }

    StoreException explain(Exception failure, String key) {
        return StoreFailures.explain(failure, store, new S3Url(name, key));
    }

    @Override
    public void close() {
        client.close();
        credentials.close();
    }
}
