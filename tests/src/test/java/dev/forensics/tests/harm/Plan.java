package dev.forensics.tests.harm;

import dev.forensics.record.api.RecordingMode;
import java.util.List;
import java.util.SplittableRandom;

/**
 * When a program is attached, and when the detach or the kill follows.
 *
 * @param attempt how many plans before this one missed, such as by a refused attach
 */
record Plan(Subject subject, Scenario scenario, long seed, int attempt, Moment attach, Moment then) {
    static final int LAST_ATTEMPT = 4;

    /**
     * One thread is held there, while the others run on or block. If it {@code races}, that thread is let go while the
     * daemon is at work, and so is caught in the calls and loops that follow. {@code lead}, from 0 to 1, says how early.
     */
    record Moment(int number, boolean races, double lead) {
        @Override
        public String toString() {
            return (races ? "after" : "at") + " moment " + number;
        }
    }

    /** Each attempt keeps to earlier moments, and the last to the first, at which every program can be attached. */
    static Plan of(Subject subject, Scenario scenario, long seed, int attempt) {
        SplittableRandom random = Selection.random(seed, subject.name() + scenario + attempt);
        int count = attempt == LAST_ATTEMPT ? 1 : Math.max(1, subject.timesNs().size() >> attempt);
        Moment attach = choose(subject, random, 0, count);
        return new Plan(subject, scenario, seed, attempt, attach, choose(subject, random, attach.number, count));
    }

    private static Moment choose(Subject subject, SplittableRandom random, int from, int to) {
        return to - from > 1 && random.nextBoolean()
                ? new Moment(subject.momentBeforeWait(random, from, to), true, random.nextDouble())
                : new Moment(random.nextInt(from, to), false, 0);
    }

    RecordingMode mode() {
        return Selection.modeOf(seed, subject.name());
    }

    Plan next() {
        return of(subject, scenario, seed, attempt + 1);
    }

    Plan as(Scenario other) {
        return new Plan(subject, other, seed, attempt, attach, then);
    }

    List<Integer> holds() {
        return scenario == Scenario.ATTACHED ? List.of(attach.number) : List.of(attach.number, then.number);
    }

    @Override
    public String toString() {
        String second = scenario == Scenario.ATTACHED ? "" : ", " + scenario + " " + then;
        return "%s, seed %d, mode %s: attached %s of %d%s"
                .formatted(
                        subject.name(),
                        seed,
                        mode().label(),
                        attach,
                        subject.timesNs().size(),
                        second);
    }
}
