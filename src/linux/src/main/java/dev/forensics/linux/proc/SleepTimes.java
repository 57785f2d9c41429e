package dev.forensics.linux.proc;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * How long threads have been asleep, found out before they are stopped.
 *
 * <p>The scheduler shows when a thread last ran, by a clock of its CPU that leaves out interrupts and stolen time. That
 * clock is read by running on the same CPU. Every error makes the sleep seem shorter, and what is unknown counts as none.
 */
public final class SleepTimes {
    private static final Pattern SCHEDULING = Pattern.compile(
            "\nse\\.exec_start *: *(\\d+)\\.(\\d{6})\n.*\nnr_voluntary_switches *: *(\\d+)\n", Pattern.DOTALL);
    private static final int CPU_AFTER_NAME = 36;
    private static final int MASK_BYTES = 1024;
    /** A CPU may be given to a real-time thread for good. */
    private static final long CLOCK_DEADLINE_MS = 100;

    private static final Executor VISITOR = Executors.newSingleThreadExecutor(work -> {
        Thread thread = new Thread(work, "CPU clocks");
        thread.setDaemon(true);
        return thread;
    });

    private final Map<Integer, Sample> sleepers = new HashMap<>();
    private final Map<Integer, Long> clockOffsetsNs = new ConcurrentHashMap<>();

    private record Sample(long lastRanNs, long sleeps, int cpu, boolean isAsleep) {
        static Optional<Sample> of(int tid) {
            Matcher scheduling = SCHEDULING.matcher(ProcFiles.text(tid, "sched"));
            String stat = ProcFiles.text(tid, "stat");
            List<String> fields =
                    List.of(stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1));
            return scheduling.find() && fields.size() > CPU_AFTER_NAME
                    ? Optional.of(new Sample(
                            Long.parseLong(scheduling.group(1) + scheduling.group(2)),
                            Long.parseLong(scheduling.group(3)),
                            Integer.parseInt(fields.get(CPU_AFTER_NAME)),
                            fields.get(0).equals("S")))
                    : Optional.empty();
        }
    }

    public SleepTimes(Collection<Integer> tids) {
        for (int tid : tids) {
            Sample.of(tid).filter(Sample::isAsleep).ifPresent(sample -> sleepers.put(tid, sample));
        }
        Set<Integer> cpus = sleepers.values().stream().map(Sample::cpu).collect(Collectors.toSet());
        if (!cpus.isEmpty()) {
            CompletableFuture.runAsync(() -> cpus.forEach(this::readClockOf), VISITOR)
                    .completeOnTimeout(null, CLOCK_DEADLINE_MS, TimeUnit.MILLISECONDS)
                    .join();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // A yield makes the scheduler note the time.
    private void readClockOf(int cpu) {
        NativeBuffer mask = NativeBuffer.arguments(MASK_BYTES);
        mask.bytes().put(cpu / Byte.SIZE % MASK_BYTES, (byte) (1 << cpu % Byte.SIZE));
        if (Kernel.call(Call.SCHED_SETAFFINITY, 0, MASK_BYTES, mask.address()) == 0) {
            int tid = (int) Kernel.call(Call.GETTID);
            Thread.yield();
            Sample.of(tid)
                    .filter(own -> own.cpu == cpu)
                    .ifPresent(own -> clockOffsetsNs.put(cpu, System.nanoTime() - own.lastRanNs));
        }
    }

    /** For a thread that has since been stopped once. If it has slept again in between, that was another sleep. */
    public long sleptNs(int tid) {
        Sample before = sleepers.get(tid);
        Long offsetNs = before == null ? null : clockOffsetsNs.get(before.cpu);
        return before != null
                        && offsetNs != null
                        && Sample.of(tid)
                                .filter(now -> now.sleeps == before.sleeps + 1)
                                .isPresent()
                ? Math.max(0, System.nanoTime() - offsetNs - before.lastRanNs)
                : 0;
    }
}
