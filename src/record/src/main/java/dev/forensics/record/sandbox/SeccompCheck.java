package dev.forensics.record.sandbox;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.seccomp.Filter;
import dev.forensics.linux.seccomp.Verdict;
import dev.forensics.record.sandbox.AgentCalls.Call;
import dev.forensics.record.sandbox.AgentCalls.Call.Need;
import dev.forensics.x86.ptrace.StoppedTracee;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds out, before anything is injected, whether a thread's seccomp filters would let the agent work. */
public final class SeccompCheck {
    private static final int MODE_STRICT = 1;
    private static final int MOST_REMEMBERED = 16;

    /** A service's threads and children nearly always have the same filters. */
    private final Map<List<ByteBuffer>, Map<Call, Verdict>> remembered = new HashMap<>();

    /** What the agent can do without. */
    public record Permits(boolean tracksWrites, boolean replacesSocketCalls) {
        public static final Permits ALL = new Permits(true, true);

        public Permits and(Permits other) {
            return new Permits(tracksWrites && other.tracksWrites, replacesSocketCalls && other.replacesSocketCalls);
        }
    }

    public SeccompCheck() {
        OwnFilter.warmUp();
    }

    /** Needs no stop, which matters: a strict thread would be killed for the call that resumes a sleep. */
    public static void refuseStrictMode(int tid) {
        if (ProcFiles.statusNumber(tid, "Seccomp") == MODE_STRICT) {
            throw new ForensicsException(
                    "thread " + tid + " is in seccomp's strict mode, which would kill it for the agent's first call.");
        }
    }

    /**
     * Returns what the filters let the agent do.
     *
     * @throws ForensicsException if the stopped thread must not get the agent
     */
    public Permits examine(StoppedTracee thread, boolean usesRseq) {
        if (ProcFiles.statusNumber(thread.tid(), "Seccomp") == 0) {
            return Permits.ALL;
        }
        refuseStrictMode(thread.tid());
        boolean mayTrackWrites = true;
        Map<Call, Verdict> verdicts = verdictsFor(thread);
        for (Call call : AgentCalls.ALL) {
            Verdict verdict = verdicts.getOrDefault(call, Verdict.ALLOWED);
            if (verdict == Verdict.ALLOWED
                    || (call.need() == Need.FOR_RSEQ && !usesRseq)
                    || (call.need() == Need.MAY_FAIL && verdict == Verdict.FAILS)) {
                continue;
            }
            if (call.need() != Need.FOR_WRITE_TRACKING) {
                throw new ForensicsException("the seccomp filter of thread " + thread.tid()
                        + (verdict == Verdict.FAILS ? " denies " : " would punish it for ") + call.name()
                        + ", a call that the agent needs. Allow it; in a unit, with SystemCallFilter=" + call.name()
                        + ".");
            }
            mayTrackWrites = false;
        }
        return new Permits(mayTrackWrites, AgentCalls.ON_SOCKETS.stream().noneMatch(verdicts::containsKey));
    }

    private Map<Call, Verdict> verdictsFor(StoppedTracee thread) {
        List<ByteBuffer> programs = new ArrayList<>();
        for (Optional<byte[]> next; (next = thread.seccompFilter(programs.size())).isPresent(); ) {
            programs.add(ByteBuffer.wrap(next.get()));
        }
        if (!programs.isEmpty() && programs.size() >= ProcFiles.statusNumber(thread.tid(), "Seccomp_filters")) {
            if (remembered.size() > MOST_REMEMBERED) {
                remembered.clear();
            }
            return remembered.computeIfAbsent(programs, unused -> evaluate(thread.tid(), programs));
        }
        if (OwnFilter.isSharedBy(thread.tid())) {
            return judge(OwnFilter::verdictOn, prompt -> OwnFilter.verdictOn(prompt) == Verdict.ALLOWED);
        }
        throw new ForensicsException("thread " + thread.tid() + " has a seccomp filter that might punish the agent's"
                + " calls, and it cannot be read. Record as root, from a process that has no filter itself.");
    }

    private static Map<Call, Verdict> evaluate(int tid, List<ByteBuffer> programs) {
        List<Filter> filters =
                programs.stream().map(program -> Filter.decode(program.array())).toList();
        if (filters.stream().anyMatch(Filter::readsAddress)) {
            throw new ForensicsException("the seccomp filter of thread " + tid + " judges a call by its address, and"
                    + " the agent makes the program's calls from addresses of its own.");
        }
        return judge(
                call -> filters.stream()
                        .flatMap(filter -> filter.evaluate(call.number(), call.arguments()).stream())
                        .reduce(Verdict.ALLOWED, Verdict::orWorse),
                prompt -> filters.stream()
                        .allMatch(filter -> filter.evaluate(prompt.number(), prompt.arguments())
                                .contains(Verdict.ALLOWED)));
    }

    /** Leaves out the calls that only accompany one which the program cannot make. */
    private static Map<Call, Verdict> judge(Function<Call, Verdict> worst, Predicate<Call> isPossible) {
        Map<Call, Verdict> verdicts = new HashMap<>();
        for (Call call : Stream.concat(AgentCalls.ALL.stream(), AgentCalls.ON_SOCKETS.stream())
                .toList()) {
            Verdict verdict = worst.apply(call);
            if (verdict != Verdict.ALLOWED
                    && call.prompt().map(isPossible::test).orElse(true)) {
                verdicts.put(call, verdict);
            }
        }
        return verdicts;
    }
}
