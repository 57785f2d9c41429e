package dev.forensics.daemon.incident;

import dev.forensics.daemon.config.IncidentPolicy;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Log;
import dev.forensics.daemon.host.Peer;
import dev.forensics.daemon.host.Refusal;
import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.linux.Units;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Decides which incidents are kept. They are written outside its lock, so one service does not wait for another. */
public final class IncidentStore {
    private final DataDirectory data;
    private final Metrics metrics;
    private final IncidentCatalog catalog;
    private final Outbox outbox;
    private final RateLimit rateLimit = new RateLimit();
    private volatile IncidentPolicy policy;

    public IncidentStore(DataDirectory data, IncidentPolicy policy, Metrics metrics) {
        this.data = data;
        this.policy = policy;
        this.metrics = metrics;
        this.catalog = new IncidentCatalog(data);
        this.outbox = new Outbox(data.outbox(), catalog, metrics, () -> this.policy);
    }

    public synchronized void load() {
        catalog.load();
        for (Incident incident : catalog.all()) {
            if (!incident.wasAskedFor()) {
                rateLimit.noteCrash(incident.source(), incident.instant(), policy);
                rateLimit.tryTake(incident.source(), incident.signature(), incident.instant(), policy);
            }
        }
        outbox.resume();
    }

    public void configure(IncidentPolicy next) {
        policy = next;
        sweep();
    }

    /** {@code writer} seals the ring into the path that it gets. */
    public Incident storeSnapshot(String service, int owner, Function<Path, Manifest> writer) {
        return store(service, owner, false, writer);
    }

    /** Nobody is waiting for a crash, so whatever keeps it from being stored goes to the log. */
    public void storeCrash(
            String service, int owner, Trigger trigger, @Nullable ProcessInfo cause, Function<Path, Manifest> writer) {
        String source = Incident.source(service, owner);
        String signature = CrashSignature.of(service, trigger.kind(), cause);
        boolean isFollowUp;
        synchronized (this) {
            isFollowUp = rateLimit.noteCrash(source, Instant.now(), policy);
            if (!rateLimit.tryTake(source, signature, Instant.now(), policy)) {
                metrics.incidentDropped(service, Metrics.Drop.RATE_LIMIT);
                Log.warning(service + ": no incident for a crash with signature " + signature
                        + ", because of the rate limit");
                countRepeat(source, signature);
                return;
            }
        }
        try {
            store(service, owner, isFollowUp, writer);
        } catch (Refusal noRoom) {
            Log.error(service + ": " + Failures.reason(noRoom));
            countRepeat(source, signature);
        } catch (RuntimeException | OutOfMemoryError e) {
            Log.error(service + ": cannot seal an incident: " + Failures.reason(e));
            synchronized (this) {
                rateLimit.giveBack(source, signature);
            }
        }
    }

    private synchronized void countRepeat(String source, String signature) {
        catalog.all().stream()
                .filter(incident ->
                        incident.source().equals(source) && incident.signature().equals(signature))
                .reduce((older, newer) -> newer)
                .ifPresent(last -> Background.logFailureOf(
                        () -> catalog.update(last.with(catalog.fileOf(last.id()), last.pinned(), last.repeats() + 1))));
    }

    private Incident store(String service, int owner, boolean isFollowUp, Function<Path, Manifest> writer) {
        Path sealed = data.newScratchPath();
        try {
            Incident incident = admit(sealed, writer.apply(sealed), owner, isFollowUp);
            metrics.incidentStored(service, incident.trigger());
            Log.info(service + ": sealed " + incident.path() + " ("
                    + Objects.toString(incident.signal(), incident.trigger()) + ", "
                    + Units.formatBytes(incident.bytes()) + ")");
            outbox.send(incident.id());
            return incident;
        } catch (RuntimeException | OutOfMemoryError e) {
            metrics.incidentDropped(service, e instanceof Refusal ? Metrics.Drop.NO_ROOM : Metrics.Drop.ERROR);
            throw e;
        } finally {
            DataDirectory.delete(sealed);
        }
    }

    private synchronized Incident admit(Path sealed, Manifest manifest, int owner, boolean isFollowUp) {
        deleteExpired();
        String id = catalog.newId(manifest.service(), Incident.timeOf(manifest));
        Incident incident =
                Incident.describe(id, catalog.fileOf(id), sealed.toFile().length(), manifest, owner, isFollowUp);
        long overTotal = totalBytes() + incident.bytes() - policy.maxTotalBytes();
        long underFree = missingFreeBytes();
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

    private void evict(Incident incident, String limit) {
        catalog.remove(incident);
        Log.info("deleted " + incident.id() + " because of " + limit);
    }

    public long totalBytes() {
        return Eviction.size(catalog.all());
    }

    /** Newest first. */
    public List<Incident> visibleTo(Peer peer) {
        List<Incident> visible = new ArrayList<>(catalog.all());
        visible.removeIf(incident -> !peer.mayReach(incident.owner()));
        Collections.reverse(visible);
        return visible;
    }

    /** Another user's incident is as unknown as one that does not exist. */
    public Incident find(String id, Peer peer) {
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
    public synchronized Incident pin(String id, boolean isPinned, Peer peer) {
        Incident incident = find(id, peer);
        long pinnedBytes = Eviction.size(visibleTo(peer).stream()
                .filter(other -> other.pinned() || other.equals(incident))
                .toList());
        if (isPinned && !peer.isAdministrator() && pinnedBytes > policy.maxTotalBytes() / 4) {
            throw Refusal.conflict("your pins would take more than a quarter of max-total-size. Unpin or export some.");
        }
        Incident changed = catalog.update(incident.with(catalog.fileOf(incident.id()), isPinned, incident.repeats()));
        Log.info(peer + (isPinned ? " pinned " : " unpinned ") + incident.id());
        return changed;
    }

    public synchronized Incident delete(String id, Peer peer) {
        Incident incident = find(id, peer);
        if (incident.pinned()) {
            throw Refusal.conflict(incident.id() + " is pinned. Unpin it first.");
        }
        catalog.remove(incident);
        rateLimit.giveBack(incident.source(), incident.signature());
        Log.info(peer + " deleted " + incident.id());
        return incident;
    }

    public void awaitCommands() {
        outbox.close();
    }
}
