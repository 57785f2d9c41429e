package dev.forensics.record.plan;

import dev.forensics.record.ring.Journal;
import java.util.LinkedHashMap;
import java.util.Map;

/** The plans of one service's programs, by the path of the executable. */
public final class ProgramPlans {
    private static final int MOST_PROGRAMS = 128;

    private final Journal journal;
    private final Map<String, ProgramPlan> plans = new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<String, ProgramPlan> eldest) {
            return size() > MOST_PROGRAMS;
        }
    };
    private int segment;

    public ProgramPlans(Journal journal) {
        this.journal = journal;
    }

    public ProgramPlan of(String executable) {
        if (segment != journal.segment()) {
            segment = journal.segment();
            plans.values().forEach(ProgramPlan::beginSegment);
        }
        return plans.computeIfAbsent(executable, unused -> new ProgramPlan());
    }
}
