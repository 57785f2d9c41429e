package dev.forensics.tests.harm;

import dev.forensics.record.api.RecordingMode;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A test program that can be held at its moments (see fixtures/moments.c), and what one native run of it showed.
 *
 * @param timesNs when that run passed each moment
 * @param viewMoment where the kernel's view is taken: at the program's exit, or its last moment if it has no exit
 */
record Subject(String name, Path binary, List<Long> timesNs, int viewMoment, Observation plain) {
    static Subject survey(String name, Path scratch) throws IOException {
        Path moments = TestPrograms.build("fixtures/moments.c");
        Path binary = TestPrograms.buildVariant(name, "held", moments, "-fsanitize-coverage=trace-pc", "-Wno-error");
        try (ProgramRun run = new ProgramRun(name, binary, scratch, List.of(), ProgramRun.EXIT, false)) {
            Observation plain = run.finish();
            List<Long> times = run.timesOfPassedMoments();
            return new Subject(name, binary, times, plain.view() == null ? times.size() - 1 : ProgramRun.EXIT, plain);
        }
    }

    ProgramRun start(Path scratch, List<Integer> holds, boolean dawdles) throws IOException {
        return new ProgramRun(name, binary, scratch, holds, viewMoment, dawdles);
    }

    /** Whether its output, descriptors or limits show something that docs/limits.md lists under what a recorded program sees. */
    boolean showsRecording(RecordingMode mode) {
        return !TestPrograms.directives(name, "differs:").isEmpty()
                || (mode != RecordingMode.OBSERVE
                        && !TestPrograms.directives(name, "differs unless observed:")
                                .isEmpty());
    }

    /** Only the long form plays such a scenario, and fails. */
    boolean isKnownToBeHarmed(Scenario scenario) {
        return !TestPrograms.directives(name, "harmed when " + scenario + ":").isEmpty();
    }

    /** Each is as likely as the time that the program spends after it, which is mostly in a blocked call or a loop. */
    int momentBeforeWait(SplittableRandom random, int from, int to) {
        long time = random.nextLong(timesNs.get(from), Math.max(timesNs.get(from), timesNs.get(to - 1)) + 1);
        int moment = from;
        while (moment + 1 < to && timesNs.get(moment + 1) < time) {
            moment++;
        }
        return moment;
    }
}
