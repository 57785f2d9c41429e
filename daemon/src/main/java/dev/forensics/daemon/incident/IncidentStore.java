package dev.forensics.daemon.incident;

import dev.forensics.daemon.config.IncidentPolicy;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Peer;
import dev.forensics.daemon.host.Refusal;
import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.linux.Units;
import dev.forensics.linux.log.Log;
import dev.forensics.store.age.Recipients;
import dev.forensics.store.s3.S3Url;
import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.status.StoredIncident;
import dev.forensics.trace.status.UploadStatus;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Decides which incidents are kept. They are written outside its lock, so one service does not wait for another. */
public final class IncidentStore {
    private static final Logger LOG = Log.of(IncidentStore.class);

    private final DataDirectory data;
    private final Metrics metrics;
    private final IncidentCatalog catalog;
    private final Outbox outbox;
    private final UploadQueue uploads;
    private final Uploader uploader;
    private final RateLimit rateLimit = new RateLimit();
    private volatile IncidentPolicy policy;
    private volatile Consumer<StoredIncident> crashListener = incident -> {};

    public IncidentStore(DataDirectory data, IncidentPolicy policy, Metrics metrics) {
        this.data = data;
        this.policy = policy;
        this.metrics = metrics;
        this.catalog = new IncidentCatalog(data);
        this.outbox = new Outbox(data.outbox(), catalog, metrics, () -> this.policy);
        this.uploads = new UploadQueue(data.uploads());
        this.uploader = new Uploader(uploads, new LockedShelf(), metrics);
    }

    private final class LockedShelf implements Uploader.Shelf {
        @Override
        public Optional<StoredIncident> stored(String id) {
            synchronized (IncidentStore.this) {
                return catalog.find(id);
            }
        }

        @Override
        public boolean noteUploaded(String id, S3Url url) {
            synchronized (IncidentStore.this) {
                catalog.find(id).ifPresent(incident -> catalog.note(incident.uploadedTo(url.toString())));
                return catalog.isWritten(id);
            }
        }
    }

    public synchronized void load() {
        catalog.load();
        for (StoredIncident incident : catalog.all()) {
            if (!incident.wasAskedFor()) {
                rateLimit.noteCrash(accountOf(incident), incident.instant(), policy);
                rateLimit.tryTake(accountOf(incident), incident.signature(), incident.instant(), policy);
            }
        }
        outbox.resume();
        uploads.load(catalog);
        uploader.configure(policy.upload());
    }

    private static String accountOf(StoredIncident incident) {
        return RateLimit.account(incident.source(), incident.trigger());
    }

    public void configure(IncidentPolicy next) {
        policy = next;
        uploader.configure(next.upload());
        sweep();
    }

    public boolean encrypts() {
        return !policy.encryptTo().isEmpty();
    }

    /** {@code writer} seals the ring into the target that it gets. */
    public StoredIncident storeSnapshot(String service, int owner, Function<IncidentTarget, Manifest> writer) {
        return storeOrCountDrop(service, owner, false, writer);
    }

    /** Nobody is waiting for a crash, so whatever keeps it from being stored goes to the log. */
    public CrashOutcome storeCrash(
            String service,
            int owner,
            @Nullable ContainerIdentity container,
            Trigger trigger,
            @Nullable ProcessInfo cause,
            Function<IncidentTarget, Manifest> writer) {
        String source = StoredIncident.source(service, owner, container);
        String signature = CrashSignature.of(service, trigger, cause);
        String account = RateLimit.account(source, trigger.kind());
        boolean isFollowUp;
        synchronized (this) {
            isFollowUp = rateLimit.noteCrash(account, Instant.now(), policy);
            if (!rateLimit.tryTake(account, signature, Instant.now(), policy)) {
                if (trigger.output() != null && !rateLimit.isNewRefusal(account, signature, Instant.now())) {
                    return CrashOutcome.RATE_LIMITED;
                }
                metrics.incidentDropped(service, Metrics.Drop.RATE_LIMIT);
                LOG.warn(
                        "{}: no incident for {} with signature {}, because of the rate limit",
                        service,
                        trigger.output() == null ? "a crash" : "output",
                        signature);
                countRepeat(source, signature);
                return CrashOutcome.RATE_LIMITED;
            }
        }
        try {
            crashListener.accept(storeOrCountDrop(service, owner, isFollowUp, writer));
            return CrashOutcome.STORED;
        } catch (Refusal noRoom) {
            LOG.error("{}: {}", service, Failures.reason(noRoom));
            countRepeat(source, signature);
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.error("{}: cannot seal an incident: {}", service, Failures.reason(e), e);
            synchronized (this) {
                rateLimit.giveBack(account, signature);
            }
        }
        Instant time = Instant.now();
        return new CrashOutcome(false, again -> storeAgain(service, owner, isFollowUp, time, again));
    }

    private boolean storeAgain(
            String service, int owner, boolean isFollowUp, Instant time, Function<IncidentTarget, Manifest> writer) {
        if (time.isBefore(Instant.now().minus(policy.maxAge()))) {
            LOG.warn("{}: giving up a crash that could not be stored, because of max-age", service);
            return true;
        }
        try {
            crashListener.accept(store(service, owner, isFollowUp, writer));
            return true;
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.warn("{}: keeping the ring of a crash that still cannot be stored: {}", service, Failures.reason(e));
            return false;
        }
    }

    /** The listener gets each incident that {@link #storeCrash} keeps, and must not block. */
    public void onCrash(Consumer<StoredIncident> listener) {
        crashListener = listener;
    }

    private synchronized void countRepeat(String source, String signature) {
        catalog.all().stream()
                .filter(incident ->
                        incident.source().equals(source) && incident.signature().equals(signature))
                .reduce((older, newer) -> newer)
                .ifPresent(last -> Background.logFailureOf(() ->
                        catalog.update(last.with(IncidentCatalog.fileOf(last), last.pinned(), last.repeats() + 1))));
    }

    private StoredIncident storeOrCountDrop(
            String service, int owner, boolean isFollowUp, Function<IncidentTarget, Manifest> writer) {
        try {
            return store(service, owner, isFollowUp, writer);
        } catch (RuntimeException | OutOfMemoryError e) {
            metrics.incidentDropped(service, e instanceof Refusal ? Metrics.Drop.NO_ROOM : Metrics.Drop.ERROR);
            throw e;
        }
    }

    private StoredIncident store(
            String service, int owner, boolean isFollowUp, Function<IncidentTarget, Manifest> writer) {
        Path sealed = data.newScratchPath();
        Recipients recipients = policy.encryptTo();
        try {
            Manifest manifest = writer.apply(
                    recipients.isEmpty()
                            ? IncidentTarget.plain(sealed)
                            : new IncidentTarget(sealed, recipients::encrypting));
            StoredIncident incident = admit(sealed, !recipients.isEmpty(), manifest, owner, isFollowUp);
            metrics.incidentStored(service, incident.trigger());
            LOG.info(
                    "{}: sealed {} ({}, {})",
                    service,
                    incident.path(),
                    Objects.toString(incident.signal(), incident.trigger()),
                    Units.formatBytes(incident.bytes()));
            outbox.send(incident.id());
            uploader.wake();
            return incident;
        } finally {
            DataDirectory.delete(sealed);
        }
    }

    private synchronized StoredIncident admit(
            Path sealed, boolean isEncrypted, Manifest manifest, int owner, boolean isFollowUp) {
        deleteExpired();
        String id = catalog.newId(manifest.service(), IncidentFacts.timeOf(manifest), uploads::has);
        StoredIncident incident = IncidentFacts.describe(
                id, catalog.fileOf(id, isEncrypted), sealed.toFile().length(), manifest, owner, isFollowUp);
        long overTotal = totalBytes() + incident.bytes() - policy.maxTotalBytes();
        long underFree = missingFreeBytes();
        LOG.debug(
                "{} has {} bytes: {} over max-total-size, {} under min-free-space",
                id,
                incident.bytes(),
                Math.max(0, overTotal),
                Math.max(0, underFree));
        String limit = overTotal >= underFree ? "max-total-size" : "min-free-space";
        Eviction.toAdmit(incident, catalog.all(), Math.max(overTotal, underFree))
                .orElseThrow(() -> Refusal.conflict(
                        "an incident of " + Units.formatBytes(incident.bytes()) + " was dropped, because " + limit
                                + " leaves no room. Change that, or delete or unpin incidents."))
                .forEach(victim -> evict(victim, limit));
        outbox.expect(id);
        StoredIncident admitted = policy.upload() == null ? incident : incident.awaitingUpload();
        if (admitted.awaitsUpload()) {
            String version = manifest.mainProcess().map(ProcessInfo::buildId).orElse(null);
            uploads.save(PendingUpload.of(incident, manifest.host().name(), version));
        }
        catalog.add(admitted, sealed);
        return admitted;
    }

    public synchronized void sweep() {
        catalog.forgetMissing();
        deleteExpired();
        Eviction.choose(catalog.all(), totalBytes() - policy.maxTotalBytes())
                .forEach(victim -> evict(victim, "max-total-size"));
        Eviction.toFreeDisk(catalog.all(), missingFreeBytes()).forEach(victim -> evict(victim, "min-free-space"));
        writeUnwritten();
    }

    /** What a full disk has kept from being written. */
    private synchronized void writeUnwritten() {
        catalog.writeUnwritten().stream()
                .filter(StoredIncident::wasUploaded)
                .forEach(done -> uploads.remove(done.id()));
        uploads.writeUnwritten();
    }

    private long missingFreeBytes() {
        return policy.freeBytesToKeep(data.capacityBytes()) - data.freeBytes() - uploader.evictedBytes();
    }

    private void deleteExpired() {
        Instant oldest = Instant.now().minus(policy.maxAge());
        catalog.all().stream()
                .filter(incident -> !incident.pinned() && incident.instant().isBefore(oldest))
                .filter(incident -> !incident.awaitsUpload() || policy.upload() == null)
                .forEach(incident -> evict(incident, "max-age"));
    }

    private void evict(StoredIncident incident, String limit) {
        uploader.noteEviction(incident);
        catalog.remove(incident);
        LOG.info("deleted {} because of {}", incident.id(), limit);
    }

    public long totalBytes() {
        return Eviction.size(catalog.all());
    }

    /** Of all incidents. Null if there is no {@code upload}. */
    public @Nullable UploadStatus uploadStatus() {
        return uploader.status(id -> catalog.find(id).isPresent());
    }

    /** The store is the administrator's, and so is what is wrong with it. */
    public @Nullable UploadStatus uploadStatus(Peer peer) {
        return peer.isAdministrator() ? uploadStatus() : null;
    }

    /** Newest first. */
    public List<StoredIncident> visibleTo(Peer peer) {
        List<StoredIncident> visible = new ArrayList<>(catalog.all());
        visible.removeIf(incident -> !peer.mayReach(incident.owner()));
        Collections.reverse(visible);
        return visible;
    }

    /** Another user's incident is as unknown as one that does not exist. */
    public StoredIncident find(String id, Peer peer) {
        boolean wantsLatest = id.equals("latest");
        return visibleTo(peer).stream()
                .filter(incident -> wantsLatest || incident.id().equals(id))
                .findFirst()
                .orElseThrow(() -> Refusal.unknown(
                        wantsLatest
                                ? "there are no incidents yet."
                                : "there is no incident " + id + ". `forensics list` shows them."));
    }

    /** Pins are exempt from every limit, so an ordinary user's may take only a quarter of the room. */
    public synchronized StoredIncident pin(String id, boolean isPinned, Peer peer) {
        StoredIncident incident = find(id, peer);
        long pinnedBytes = Eviction.size(visibleTo(peer).stream()
                .filter(other -> other.pinned() || other.equals(incident))
                .toList());
        if (isPinned && !peer.isAdministrator() && pinnedBytes > policy.maxTotalBytes() / 4) {
            throw Refusal.conflict("your pins would take more than a quarter of max-total-size. Unpin or export some.");
        }
        StoredIncident changed =
                catalog.update(incident.with(IncidentCatalog.fileOf(incident), isPinned, incident.repeats()));
        LOG.info("{} {} {}", peer, isPinned ? "pinned" : "unpinned", incident.id());
        return changed;
    }

    public synchronized StoredIncident delete(String id, Peer peer) {
        StoredIncident incident = find(id, peer);
        if (incident.pinned()) {
            throw Refusal.conflict(incident.id() + " is pinned. Unpin it first.");
        }
        catalog.remove(incident);
        rateLimit.giveBack(accountOf(incident), incident.signature());
        LOG.info("{} deleted {}", peer, incident.id());
        return incident;
    }

    public void awaitCommands() {
        uploader.configure(null);
        writeUnwritten();
        outbox.close();
    }
}
