package dev.forensics.daemon.incident;

import dev.forensics.daemon.config.UploadPolicy;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DaemonJson;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.linux.log.Log;
import dev.forensics.store.fleet.RemoteIncident;
import dev.forensics.store.s3.Bucket;
import dev.forensics.store.s3.FileUpload;
import dev.forensics.store.s3.FileUpload.PartsSent;
import dev.forensics.store.s3.S3Url;
import dev.forensics.store.s3.StoreException;
import dev.forensics.trace.status.StoredIncident;
import dev.forensics.trace.status.UploadStatus;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Sends the queue's incidents to the store, one at a time. It has a thread only while there is something to send, and
 * holds no lock while it talks to the store.
 */
final class Uploader {
    private static final Logger LOG = Log.of(Uploader.class);
    private static final Duration FIRST_RETRY = Duration.ofSeconds(1);
    private static final Duration LONGEST_RETRY = Duration.ofMinutes(1);

    /** The stored incidents, under their store's lock. */
    interface Shelf {
        Optional<StoredIncident> stored(String id);

        /** Returns whether the next daemon will know it too. */
        boolean noteUploaded(String id, S3Url url);
    }

    private final UploadQueue queue;
    private final Shelf shelf;
    private final Metrics metrics;
    private final Semaphore reloads = new Semaphore(0);

    private volatile @Nullable UploadPolicy policy;
    private volatile @Nullable String problem;
    private boolean isWorking;
    private @Nullable String sending;
    private @Nullable StoredIncident evictedWhileSending;

    Uploader(UploadQueue queue, Shelf shelf, Metrics metrics) {
        this.queue = queue;
        this.shelf = shelf;
        this.metrics = metrics;
    }

    /** With null, what is pending stays so. A part that is under way needs no waiting for: it can be sent twice. */
    void configure(@Nullable UploadPolicy next) {
        policy = next;
        reloads.release();
        wake();
    }

    synchronized void wake() {
        if (!isWorking && policy != null && queue.first().isPresent()) {
            isWorking = true;
            Background.threads("upload").newThread(this::work).start();
        }
    }

    private void work() {
        Duration delay = FIRST_RETRY;
        try {
            while (true) {
                reloads.drainPermits();
                UploadPolicy now = policy;
                Optional<PendingUpload> next = queue.first();
                if (now == null || next.isEmpty()) {
                    problem = null;
                    break;
                } else if (attempt(next.get(), now)) {
                    delay = FIRST_RETRY;
                } else {
                    // A fleet that has lost its store does not come back all at once.
                    long millis = ThreadLocalRandom.current().nextLong(delay.toMillis() / 2, delay.toMillis());
                    boolean isReloaded = reloads.tryAcquire(millis, TimeUnit.MILLISECONDS);
                    delay = isReloaded ? FIRST_RETRY : Collections.min(List.of(delay.multipliedBy(2), LONGEST_RETRY));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            synchronized (this) {
                isWorking = false;
            }
        }
        wake();
    }

    /** Each try has a client of its own, and so finds credentials that have been corrected. */
    private boolean attempt(PendingUpload queued, UploadPolicy now) {
        String id = queued.summary().id();
        PendingUpload upload = queued.towards(now);
        S3Url url = now.url().withKey(now.url().folder() + upload.key());
        noteSending(id);
        try (Bucket bucket = new Bucket(url.bucket(), now.access())) {
            Optional<StoredIncident> incident = shelf.stored(id);
            if (incident.isEmpty() && !upload.isObjectWhole()) {
                abandon(upload, bucket, url);
                return true;
            }
            if (!upload.isObjectWhole()) {
                new FileUpload(bucket, url.key(), sent -> noteProgress(upload.with(sent), now))
                        .send(Path.of(incident.orElseThrow().path()), upload.parts());
                queue.save(upload.withWholeObject());
            }
            bucket.put(
                    RemoteIncident.summaryKey(url.key()),
                    DaemonJson.encode(upload.summary()).getBytes(StandardCharsets.UTF_8));
            problem = null;
            metrics.uploaded(upload.summary().bytes());
            if (shelf.noteUploaded(id, url)) {
                queue.remove(id);
            } else {
                queue.removeButKeepFile(id);
            }
            LOG.info("uploaded {} to {}", id, url);
            return true;
        } catch (CancellationException overtaken) {
            return true;
        } catch (IOException | RuntimeException | OutOfMemoryError | LinkageError e) {
            queue.postpone(id);
            noteFailure(id, e);
            return false;
        } finally {
            noteSending(null);
        }
    }

    private synchronized void noteSending(@Nullable String id) {
        sending = id;
        evictedWhileSending = null;
    }

    /**
     * Comes before retention deletes the file. A try that is under way goes on from the open file: otherwise nothing
     * would arrive while crashes come faster than uploads.
     */
    synchronized void noteEviction(StoredIncident incident) {
        if (incident.id().equals(sending)) {
            evictedWhileSending = incident;
        }
    }

    /** The size of a deleted file whose room comes free when this try ends, or zero. */
    synchronized long evictedBytes() {
        return evictedWhileSending == null ? 0 : evictedWhileSending.bytes();
    }

    private void noteProgress(PendingUpload upload, UploadPolicy begunUnder) {
        queue.save(upload);
        problem = null;
        boolean isDeletedOnPurpose = shelf.stored(upload.summary().id()).isEmpty() && evictedBytes() == 0;
        if (!begunUnder.equals(policy) || isDeletedOnPurpose) {
            throw new CancellationException();
        }
    }

    private void abandon(PendingUpload upload, Bucket bucket, S3Url url) {
        String id = upload.summary().id();
        LOG.warn("{} was deleted before it had been uploaded", id);
        queue.remove(id);
        PartsSent parts = upload.parts();
        try {
            if (parts != null) {
                bucket.abortUpload(url.key(), parts.uploadId());
            }
        } catch (StoreException e) {
            LOG.warn("the store may keep parts of {}: {}", id, Failures.reason(e));
        }
    }

    /** A cause gets one line, however long it lasts. */
    private void noteFailure(String id, Throwable failure) {
        String reason = Failures.reason(failure);
        metrics.uploadFailed();
        if (reason.equals(problem)) {
            LOG.debug("cannot upload {}: {}", id, reason);
        } else {
            LOG.error("cannot upload {}, and will keep trying: {}", id, reason, failure);
        }
        problem = reason;
    }

    /** Of the incidents whose ids are accepted. Null if there is no {@code upload}. */
    @Nullable
    UploadStatus status(Predicate<String> counts) {
        UploadPolicy now = policy;
        if (now == null) {
            return null;
        }
        List<PendingUpload> pending = queue.all().stream()
                .filter(upload -> counts.test(upload.summary().id()))
                .toList();
        long lagMillis = pending.stream()
                .mapToLong(upload -> Duration.between(
                                Instant.parse(upload.summary().time()), Instant.now())
                        .toMillis())
                .reduce(0, Math::max);
        return new UploadStatus(
                now.url().toString(),
                pending.size(),
                pending.stream().mapToLong(PendingUpload::bytesLeft).sum(),
                lagMillis / 1e3,
                pending.isEmpty() ? null : problem);
    }
}
