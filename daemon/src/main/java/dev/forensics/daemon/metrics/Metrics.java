package dev.forensics.daemon.metrics;

import dev.forensics.linux.log.Log;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.status.UploadStatus;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheus.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The daemon's meters. Labels come from closed sets, or are service names, whose number is limited. */
public final class Metrics {
    private static final List<String> TRIGGERS = List.of("signal", "exit", "output", "snapshot", "lost");
    /** These now make a group observed. Their series are released, and stay at zero. */
    private static final List<String> FORMER_GAP_CAUSES =
            List.of("buffer_full", "token_stuck", "unsupported", "holder_killed", "token_budget");

    private static final Duration[] PAUSE_BUCKETS = IntStream.of(1, 2, 5, 10, 25, 50, 100, 250, 500, 1000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    /** Why a trigger left no incident. */
    public enum Drop {
        RATE_LIMIT,
        NO_ROOM,
        ERROR
    }

    /** A service at the time of a scrape. */
    public record Sample(
            String service, @Nullable ContainerIdentity container, boolean isRecording, RecorderStatus status) {}

    public record Disk(long ringBytes, long incidentBytes, long freeBytes) {}

    private record Series(String name, Tags tags) {}

    private final PrometheusMeterRegistry registry;
    private final TokenWaitHistogram tokenWaits = new TokenWaitHistogram();
    private final ContainerInfoMetric containers = new ContainerInfoMetric();
    private final Counter commandFailures;
    private final Counter uploads;
    private final Counter uploadedBytes;
    private final Counter uploadFailures;
    /** What the recorders count themselves, as of the last scrape. */
    private final Map<Series, Double> values = new ConcurrentHashMap<>();

    public Metrics(PrometheusMeterRegistry registry) {
        this.registry = registry;
        registry.getPrometheusRegistry().register(tokenWaits);
        registry.getPrometheusRegistry().register(containers);
        commandFailures = counter("on_incident.failures", "Runs of the on-incident command that failed.", Tags.empty());
        uploads = counter("uploads", "Incidents that have reached the store.", Tags.empty());
        uploadedBytes = counter("uploaded.bytes", "The size of those incidents.", Tags.empty());
        uploadFailures = counter("upload.failures", "Tries to upload that failed.", Tags.empty());
        FunctionCounter.builder("forensics.internal_errors", this, metrics -> (double) Log.internalErrors())
                .description("Errors in Forensics itself. The log has the stack trace of each kind.")
                .register(registry);
        reloaded(true);
    }

    /** Counters exist at zero from the start, so that increase() sees the first step. */
    public void add(String service) {
        pauses(service);
        TRIGGERS.forEach(trigger -> incidents(service, trigger));
        Stream.of(GapCause.values()).forEach(cause -> gaps(service, cause.label()));
        FORMER_GAP_CAUSES.forEach(cause -> gaps(service, cause));
        Stream.of(Drop.values()).forEach(reason -> drops(service, reason));
    }

    public synchronized void remove(String service) {
        for (Meter meter : registry.getMeters()) {
            if (service.equals(meter.getId().getTag("service"))) {
                registry.remove(meter);
            }
        }
        values.keySet().removeIf(series -> series.tags.and("service", service).equals(series.tags));
    }

    public void checkpointTaken(String service, long pauseNs) {
        pauses(service).record(pauseNs, TimeUnit.NANOSECONDS);
    }

    public void gapBegan(String service, GapCause cause) {
        gaps(service, cause.label()).increment();
    }

    public void incidentStored(String service, String trigger) {
        incidents(service, trigger).increment();
    }

    public void incidentDropped(String service, Drop reason) {
        drops(service, reason).increment();
    }

    public void commandFailed() {
        commandFailures.increment();
    }

    public void uploaded(long bytes) {
        uploads.increment();
        uploadedBytes.increment((double) bytes);
    }

    public void uploadFailed() {
        uploadFailures.increment();
    }

    public void uploadsAre(@Nullable UploadStatus status) {
        UploadStatus now = status == null ? new UploadStatus("", 0, 0, 0, null) : status;
        gauge("upload.pending", "Incidents that have yet to reach the store.", Tags.empty(), now.pending());
        gauge("upload.pending.bytes", "What is left to send of them.", Tags.empty(), now.pendingBytes());
        gauge("upload.lag.seconds", "How long the oldest of them has waited.", Tags.empty(), now.lagSeconds());
    }

    public void reloaded(boolean isGood) {
        gauge(
                "config.last_reload_successful",
                "Whether the last configuration read was accepted.",
                Tags.empty(),
                isGood ? 1 : 0);
    }

    public synchronized String scrape(List<Sample> samples, Disk disk) {
        samples.forEach(this::update);
        tokenWaits.update(samples);
        containers.update(samples);
        gauge("disk.bytes", "Disk space in use.", Tags.of("kind", "rings"), disk.ringBytes);
        gauge("disk.bytes", "Disk space in use.", Tags.of("kind", "incidents"), disk.incidentBytes);
        gauge("disk.free.bytes", "Free space on the data directory's file system.", Tags.empty(), disk.freeBytes);
        return registry.scrape();
    }

    private void update(Sample sample) {
        Tags service = Tags.of("service", sample.service);
        RecorderStatus status = sample.status;
        gauge("recording", "Whether the service has recorded processes.", service, sample.isRecording ? 1 : 0);
        gauge("in_gap", "Whether the recording is interrupted.", service, status.inGap() ? 1 : 0);
        gauge("window.seconds", "How far back the ring reaches.", service, status.windowNs() / 1e9);
        String events = "Events recorded, by how they reached the agent.";
        total("events", events, service.and("path", "rewritten"), status.events() - status.trappedCalls());
        total("events", events, service.and("path", "trapped"), status.trappedCalls());
        total("event.bytes", "Bytes of events, before compression.", service, status.eventBytes());
        status.unknownCalls()
                .forEach((call, count) -> total(
                        "unknown_calls",
                        "System calls that the table does not describe.",
                        service.and("call", call),
                        count));
        updateModes(service, status.modes());
    }

    private void updateModes(Tags service, ModeStatus modes) {
        Tags exact = service.and("mode", "exact");
        Tags observed = service.and("mode", "observed");
        String groups = "Groups of processes, by how they are recorded now.";
        gauge("groups", groups, exact, modes.exactGroups());
        gauge("groups", groups, observed, modes.observedGroups());
        gauge("exact_share", "The share of the window's recorded time that is exact.", service, modes.exactShare());
        gauge(
                "estimated_slowdown",
                "The share of the last seconds that the most delayed group lost to being recorded.",
                service,
                modes.slowdown());
        gauge(
                "serial_share",
                "The share of exact groups' user time in the last seconds that held what a whole group needs.",
                service,
                modes.serialShare());
        total(
                "parallel_runs",
                "How often a process of an exact group has run beside the others.",
                service,
                modes.parallelRuns());
        String recorded = "Time recorded, added up over groups.";
        total("recorded.seconds", recorded, exact, modes.exactNs() / 1e9);
        total("recorded.seconds", recorded, observed, modes.observedNs() / 1e9);
        total(
                "delay.seconds",
                "Time that groups waited for the token or the recorder.",
                service,
                modes.delayNs() / 1e9);
        total("observed_events", "Events stored of observed stretches.", service, modes.observedEvents());
        total(
                "lost_events",
                "Observed events that were overwritten before they were stored.",
                service,
                modes.lostEvents());
        for (ObserveReason reason : ObserveReason.values()) {
            total(
                    "observed_stretches",
                    "How often a group has begun to be observed.",
                    service.and("reason", reason.label()),
                    modes.switches().getOrDefault(reason, 0L));
        }
    }

    private void gauge(String name, String help, Tags tags, Number value) {
        Series series = new Series(name, tags);
        if (values.put(series, value.doubleValue()) == null) {
            Gauge.builder("forensics." + name, values, all -> all.getOrDefault(series, 0.0))
                    .description(help)
                    .tags(tags)
                    .register(registry);
        }
    }

    /** Two of the agent's counters are not read at one instant, and a step back would look like a reset. */
    private void total(String name, String help, Tags tags, Number value) {
        Series series = new Series(name, tags);
        if (values.putIfAbsent(series, 0.0) == null) {
            FunctionCounter.builder("forensics." + name, values, all -> all.getOrDefault(series, 0.0))
                    .description(help)
                    .tags(tags)
                    .register(registry);
        }
        values.merge(series, value.doubleValue(), Math::max);
    }

    private Timer pauses(String service) {
        return Timer.builder("forensics.checkpoint.pause")
                .description("How long checkpoints held the service.")
                .tag("service", service)
                .serviceLevelObjectives(PAUSE_BUCKETS)
                .register(registry);
    }

    private Counter gaps(String service, String cause) {
        return counter("gaps", "Interruptions of the recording.", Tags.of("service", service, "cause", cause));
    }

    private Counter incidents(String service, String trigger) {
        return counter("incidents", "Incidents stored.", Tags.of("service", service, "trigger", trigger));
    }

    private Counter drops(String service, Drop reason) {
        return counter(
                "incidents.dropped",
                "Triggers that left no incident.",
                Tags.of("service", service, "reason", reason.name().toLowerCase(Locale.ROOT)));
    }

    private Counter counter(String name, String help, Tags tags) {
        return Counter.builder("forensics." + name).description(help).tags(tags).register(registry);
    }
}
