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
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.status.StoredIncident;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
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
    private final RateLimit rateLimit = new RateLimit();
    private volatile IncidentPolicy policy;
    private volatile Consumer<StoredIncident> crashListener = incident -> {};

    public IncidentStore(DataDirectory data, IncidentPolicy policy, Metrics metrics) {
        this.data = data;
        this.policy = policy;
        this.metrics = metrics;
        this.catalog = new IncidentCatalog(data);
        this.outbox = new Outbox(data.outbox(), catalog, metrics, () -> this.policy);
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
    }

    private static String accountOf(StoredIncident incident) {
        return RateLimit.account(incident.source(), incident.trigger());
    }

    public void configure(IncidentPolicy next) {
        policy = next;
        sweep();
    }

    /** {@code writer} seals the ring into the path that it gets. */
    public StoredIncident storeSnapshot(String service, int owner, Function<Path, Manifest> writer) {
        return store(service, owner, false, writer);
    }

    /** Nobody is waiting for a crash, so whatever keeps it from being stored goes to the log. Returns whether it was. */
    public boolean storeCrash(
            String service, int owner, Trigger trigger, @Nullable ProcessInfo cause, Function<Path, Manifest> writer) {
        String source = StoredIncident.source(service, owner);
        String signature = CrashSignature.of(service, trigger, cause);
        String account = RateLimit.account(source, trigger.kind());
        boolean isFollowUp;
        synchronized (this) {
            isFollowUp = rateLimit.noteCrash(account, Instant.now(), policy);
            if (!rateLimit.tryTake(account, signature, Instant.now(), policy)) {
                if (trigger.output() != null && !rateLimit.isNewRefusal(account, signature, Instant.now())) {
                    return false;
                }
                metrics.incidentDropped(service, Metrics.Drop.RATE_LIMIT);
                LOG.warn(
                        "{}: no incident for {} with signature {}, because of the rate limit",
                        service,
                        trigger.output() == null ? "a crash" : "output",
                        signature);
                countRepeat(source, signature);
                return false;
            }
        }
        try {
            crashListener.accept(store(service, owner, isFollowUp, writer));
            return true;
        } catch (Refusal noRoom) {
            LOG.error("{}: {}", service, Failures.reason(noRoom));
            countRepeat(source, signature);
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.error("{}: cannot seal an incident: {}", service, Failures.reason(e), e);
            synchronized (this) {
                rateLimit.giveBack(account, signature);
            }
        }
        return false;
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
                .ifPresent(last -> Background.logFailureOf(
                        () -> catalog.update(last.with(catalog.fileOf(last.id()), last.pinned(), last.repeats() + 1))));
    }

    private StoredIncident store(String service, int owner, boolean isFollowUp, Function<Path, Manifest> writer) {
        Path sealed = data.newScratchPath();
        try {
            StoredIncident incident = admit(sealed, writer.apply(sealed), owner, isFollowUp);
            metrics.incidentStored(service, incident.trigger());
            LOG.info(
                    "{}: sealed {} ({}, {})",
                    service,
                    incident.path(),
                    Objects.toString(incident.signal(), incident.trigger()),
                    Units.formatBytes(incident.bytes()));
            outbox.send(incident.id());
            return incident;
        } catch (RuntimeException | OutOfMemoryError e) {
            metrics.incidentDropped(service, e instanceof Refusal ? Metrics.Drop.NO_ROOM : Metrics.Drop.ERROR);
            throw e;
        } finally {
            DataDirectory.delete(sealed);
        }
    }

    private synchronized StoredIncident admit(Path sealed, Manifest manifest, int owner, boolean isFollowUp) {
        deleteExpired();
        String id = catalog.newId(manifest.service(), IncidentFacts.timeOf(manifest));
        StoredIncident incident =
                IncidentFacts.describe(id, catalog.fileOf(id), sealed.toFile().length(), manifest, owner, isFollowUp);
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
        catalog.add(incident, sealed);
        return incident;
    }

    public synchronized void sweep() {
        catalog.forgetMissing();
        deleteExpired();
        Eviction.choose(catalog.all(), totalBytes() - policy.maxTotalBytes())
                .forEach(victim -> evict(victim, "max-total-size"));
        Eviction.toFreeDisk(catalog.all(), missingFreeBytes()).forEach(victim -> evict(victim, "min-free-space"));
    }

    private long missingFreeBytes() {
        return policy.freeBytesToKeep(data.capacityBytes()) - data.freeBytes();
    }

    private void deleteExpired() {
        Instant oldest = Instant.now().minus(policy.maxAge());
        catalog.all().stream()
                .filter(incident -> !incident.pinned() && incident.instant().isBefore(oldest))
                .forEach(incident -> evict(incident, "max-age"));
    }

    private void evict(StoredIncident incident, String limit) {
        catalog.remove(incident);
        LOG.info("deleted {} because of {}", incident.id(), limit);
    }

    public long totalBytes() {
        return Eviction.size(catalog.all());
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
                catalog.update(incident.with(catalog.fileOf(incident.id()), isPinned, incident.repeats()));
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
        outbox.close();
    }
}
