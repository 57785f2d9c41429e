package dev.forensics.cli.trial;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.ReplaySummary;
import dev.forensics.cli.output.SerialShare;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.replay.ReplayOptions;
import dev.forensics.replay.Replayer;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.Stretch;
import dev.forensics.trace.status.ServiceStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Optional;

/** Measures a process, records it for a while, detaches, and replays what was recorded. */
public final class Trial {
    private static final Duration LONGEST_BASELINE = Duration.ofSeconds(5);
    private static final Duration LONGEST_START = Duration.ofSeconds(30);
    private static final long POLL_MS = 100;
    private static final int POLLS_PER_SAMPLE = 10;

    private final DaemonClient daemon;
    private final String service;
    private final int pid;
    private boolean isAttached;

    private record Usage(double seconds, double cores) {}

    public Trial(DaemonClient daemon, String service, int pid) {
        this.daemon = daemon;
        this.service = service;
        this.pid = pid;
    }

    public TrialReport run(Duration length) throws InterruptedException {
        // A missing daemon should fail before the wait.
        daemon.status();
        Duration baseline = Collections.min(List.of(length, LONGEST_BASELINE));
        Terminal.say("measuring process " + pid + " for " + Units.formatDuration(baseline) + ", then recording it for "
                + Units.formatDuration(length));
        Usage before = measure(baseline, () -> {});
        Path incident = Scratch.untilExit("trial").path().resolve("trial.incident");
        Runtime.getRuntime().addShutdownHook(new Thread(this::abandon));
        attach();
        awaitRecording();
        // The daemon's estimate is of the last seconds only.
        DoubleSummaryStatistics slowdowns = new DoubleSummaryStatistics();
        Usage during = measure(length, () -> slowdowns.accept(status().estimatedSlowdown()));
        ServiceStatus status = status();
        slowdowns.accept(status.estimatedSlowdown());
        double recordedSeconds = status.exactSeconds() + status.observedSeconds();
        end(incident);
        ReplaySummary replay = null;
        String problem = status.problem();
        try (IncidentFile file = IncidentFile.open(incident)) {
            if (Manifest.decode(file.manifest()).stretches().stream().anyMatch(Stretch::isExact)) {
                Terminal.say("detached; replaying");
                replay = ReplaySummary.of(Replayer.replay(file, ReplayOptions.quiet()));
            }
        } catch (ForensicsException e) {
            problem = e.getMessage();
        }
        return new TrialReport(
                service,
                pid,
                during.seconds,
                status.events(),
                status.trappedCalls(),
                status.eventBytes(),
                incident.toFile().length(),
                status.longestPauseSeconds(),
                status.tokenWaitSeconds(),
                status.gaps(),
                status.unknownCalls(),
                ServiceStatus.modeOf(status.exactSeconds() > 0, status.observedSeconds() > 0),
                recordedSeconds > 0 ? status.exactSeconds() / recordedSeconds : 0,
                status.serialShare(),
                status.exactSeconds() > 0 ? SerialShare.allowedCores(status.serialShare()) : null,
                status.parallelRuns(),
                Words.rounded(slowdowns.getAverage()),
                status.lostEvents(),
                status.observeReasons(),
                before.cores,
                during.cores,
                replay != null && replay.divergences().isEmpty(),
                replay,
                problem);
    }

    /** The first checkpoint may take longer than a short trial. */
    private void awaitRecording() throws InterruptedException {
        long startNs = System.nanoTime();
        while (isOnItsWay(status()) && System.nanoTime() - startNs < LONGEST_START.toNanos()) {
            Thread.sleep(POLL_MS);
        }
    }

    private static boolean isOnItsWay(ServiceStatus status) {
        return !status.pids().isEmpty() && status.gaps() == 0 && status.exactSeconds() + status.observedSeconds() == 0;
    }

    private ServiceStatus status() {
        return daemon.status()
                .service(service)
                .orElseThrow(
                        () -> new ForensicsException("the daemon has lost the trial of " + service + "; see its log"));
    }

    private synchronized void attach() {
        daemon.attach(service, pid, true);
        isAttached = true;
    }

    private synchronized void end(Path incident) {
        daemon.endTrial(service, incident);
        isAttached = false;
    }

    /** Neither Ctrl-C nor a failure may leave the process recorded. */
    private synchronized void abandon() {
        try {
            if (isAttached) {
                daemon.detach(service);
            }
        } catch (ForensicsException e) {
            Terminal.warn("could not end the trial (" + e.getMessage() + "); run 'forensics detach " + service + "'");
        }
    }

    /** Ends early if the process does. */
    private Usage measure(Duration length, Runnable eachSecond) throws InterruptedException {
        long startNs = System.nanoTime();
        Duration first = cpuTime().orElseThrow(() -> new ForensicsException("process " + pid + " has ended"));
        Optional<Duration> now = Optional.of(first);
        Duration last = first;
        for (long poll = 1; now.isPresent() && System.nanoTime() - startNs < length.toNanos(); poll++) {
            Thread.sleep(POLL_MS);
            if (poll % POLLS_PER_SAMPLE == 0) {
                eachSecond.run();
            }
            now = cpuTime();
            last = now.orElse(last);
        }
        long elapsedNs = System.nanoTime() - startNs;
        return new Usage(
                Words.toSeconds(elapsedNs),
                Words.rounded((double) last.minus(first).toNanos() / elapsedNs));
    }

    private Optional<Duration> cpuTime() {
        return ProcessHandle.of(pid).flatMap(process -> process.info().totalCpuDuration());
    }
}
