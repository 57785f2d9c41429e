package dev.forensics.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.arena.AgentMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** A recording of fixtures/parallel_workers.c, in which one worker spoils a shared pointer and the other crashes. */
public record ParallelWorkers(Path incident, int writer, int reader) {
    public static final String PROGRAM = "fixtures/parallel_workers.c";

    public static Recorded start(Path directory, String scenario) throws IOException {
        return new Recorded(
                directory,
                Recorded.whole().checkpointInterval(Duration.ofMillis(200)),
                List.of(TestPrograms.build(PROGRAM).toString(), scenario));
    }

    public static ParallelWorkers recordCrash(Path directory) throws IOException {
        try (Recorded run = start(directory, "crash")) {
            assertThat(run.awaitEnd()).as(run::stderr).isZero();
            assertThat(run.status().modes().parallelRuns()).as("parallel runs").isPositive();
            run.seal();
            List<Integer> workers = numbersAfter("worker ", run.stdout());
            return new ParallelWorkers(run.incident(), workers.get(0), workers.get(1));
        }
    }

    public static boolean runsAlone(int pid) {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            return memory.readInt(ForcedSwitches.slotOf(new AgentMemory(memory)) + Abi.PROCESS_AT_RUNS_ALONE) != 0;
        }
    }

    public static List<Integer> numbersAfter(String label, String output) {
        return output.lines()
                .filter(line -> line.startsWith(label))
                .map(line -> Integer.valueOf(line.substring(label.length())))
                .toList();
    }
}
