package dev.forensics.tests.harm;

import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Plays one plan against the daemon, and then natively with the same holds, as far as is needed to compare them. */
final class HarmTrial {
    private static final int MOST_NATIVE_RUNS = 10;
    private static final Duration FIRST_CHECKPOINT = Duration.ofSeconds(5);
    private static final AtomicInteger SERIAL = new AtomicInteger();

    /** The daemon stops a process some way into an attach, so a race is scaled to how long the last one took. */
    private static volatile long attachNs;

    /**
     * @param miss why the run is no example of its plan, or empty. Even such a run must do no harm.
     * @param metBlockedThread whether the attach found a thread in a blocked call
     */
    record Outcome(Plan plan, Map<String, String> differences, String output, String miss, boolean metBlockedThread) {}

    private final Plan plan;
    private final DefaultDaemon daemon;
    private final Path scratch;
    private final String service = "trial-" + SERIAL.incrementAndGet();
    private volatile String miss = "";
    private boolean metBlockedThread;

    HarmTrial(Plan plan, DefaultDaemon daemon, Path scratch) {
        this.plan = plan;
        this.daemon = daemon;
        this.scratch = scratch;
    }

    Outcome play(SharedKill.Ticket kill) throws IOException {
        Observation disturbed;
        Map<Integer, Duration> delays;
        try (kill;
                ProgramRun run = plan.subject().start(scratch, plan.holds(), false)) {
            if (attach(run) && plan.scenario() != Scenario.ATTACHED && reach(run, plan.then())) {
                if (plan.scenario() == Scenario.DETACHED) {
                    race(run, plan.then(), attachNs / 4, () -> daemon.control.detach(service));
                } else {
                    kill.awaitOthers();
                    release(run, plan.then());
                    kill.awaitDeath();
                }
            }
            kill.close();
            disturbed = run.finish();
            delays = run.delays();
        }
        return compare(disturbed, delays);
    }

    private boolean reach(ProgramRun run, Plan.Moment moment) throws IOException {
        if (moment.number() != plan.attach().number()) {
            run.release(plan.attach().number());
        }
        return run.awaitHold(moment.number()) || missed("it ended before moment " + moment.number());
    }

    private boolean missed(String why) {
        miss = why;
        return false;
    }

    private boolean attach(ProgramRun run) throws IOException {
        if (!reach(run, plan.attach())) {
            return false;
        }
        metBlockedThread = run.hasBlockedThread();
        List<Integer> roots = run.roots();
        race(run, plan.attach(), attachNs, () -> {
            long startNs = System.nanoTime();
            roots.forEach(pid -> daemon.control.attach(service, pid, false));
            attachNs = System.nanoTime() - startNs;
        });
        return miss.isEmpty() && (run.await(FIRST_CHECKPOINT, this::isRecorded) || missed("its recording never began"));
    }

    private boolean isRecorded() {
        LockSupport.parkNanos(5_000_000);
        return daemon.checkpointsOf(service) > 0;
    }

    private void race(ProgramRun run, Plan.Moment moment, long usualNs, Runnable request) throws IOException {
        CompletableFuture<Void> answer = CompletableFuture.runAsync(
                () -> {
                    try {
                        request.run();
                    } catch (ForensicsException refusal) {
                        missed(String.valueOf(refusal.getMessage()));
                    }
                },
                task -> new Thread(task).start());
        run.await(Duration.ofNanos((long) (usualNs * moment.lead())), answer::isDone);
        release(run, moment);
        answer.join();
    }

    private static void release(ProgramRun run, Plan.Moment moment) throws IOException {
        if (moment.races()) {
            run.release(moment.number());
        }
    }

    private Outcome compare(Observation disturbed, Map<Integer, Duration> delays) throws IOException {
        Observation plain = plan.subject().plain();
        // A detach that was refused leaves the agent's signal actions.
        Plan played = miss.isEmpty() ? plan : plan.as(Scenario.ATTACHED);
        List<Observation> natives = new ArrayList<>(List.of(plain));
        for (int run = 0; run < MOST_NATIVE_RUNS; run++) {
            boolean lacksView = run == 0 && plain.view() == null;
            if (!lacksView && disturbed.differencesFrom(natives, played).isEmpty()) {
                break;
            }
            // Most differences are pids and times, which the quickest run explains. Dawdling shows what depends on
            // the order of threads, but must not excuse a failure.
            boolean dawdles = run % 2 == 1;
            Observation control = runNatively(run == 0 ? Map.of() : delays, dawdles);
            if (!dawdles || control.ending().equals(plain.ending())) {
                natives.add(control);
            }
        }
        if (natives.stream().anyMatch(run -> !run.ending().equals(plain.ending()))) {
            missed("it does not bear these holds natively");
        }
        return new Outcome(
                plan, disturbed.differencesFrom(natives, played), disturbed.output(), miss, metBlockedThread);
    }

    private Observation runNatively(Map<Integer, Duration> delays, boolean dawdles) throws IOException {
        try (ProgramRun run = plan.subject().start(scratch, plan.holds(), dawdles)) {
            for (int moment : plan.holds().stream().distinct().toList()) {
                run.awaitHold(moment);
                run.await(delays.getOrDefault(moment, Duration.ZERO), () -> false);
                run.release(moment);
            }
            return run.finish();
        }
    }
}
