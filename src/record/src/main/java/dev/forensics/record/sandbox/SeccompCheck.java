package dev.forensics.record.sandbox;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.seccomp.Filter;
import dev.forensics.linux.seccomp.Verdict;
import dev.forensics.record.filter.FilterPrefix;
import dev.forensics.record.filter.FilterPrefix.Original;
import dev.forensics.record.sandbox.AgentCalls.Call;
import dev.forensics.record.sandbox.AgentCalls.Call.Need;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.ptrace.StoppedTracee;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds out, before anything is injected, whether a thread's seccomp filters would let the agent work. */
public final class SeccompCheck {
    private static final int MODE_STRICT = 1;
    private static final int MOST_REMEMBERED = 256;

    /** A service's threads and children nearly always have the same filters. */
    private final Map<ByteBuffer, Judged> remembered = new HashMap<>();

    /** What the agent can do without. Unless the stub {@code opensSockets}, it needs a {@link StubExemption}. */
    public record Permits(
            boolean tracksWrites, boolean replacesSocketCalls, boolean opensSockets, boolean inspectsCode) {
        public static final Permits ALL = new Permits(true, true, true, true);

        public Permits and(Permits other) {
            return new Permits(
                    tracksWrites && other.tracksWrites,
                    replacesSocketCalls && other.replacesSocketCalls,
                    opensSockets && other.opensSockets,
                    inspectsCode && other.inspectsCode);
        }
    }

    /** The filters are those that could be found, from the oldest. */
    public record Findings(Permits permits, List<Filter> filters) {}

    /**
     * One filter's objections.
     *
     * @param needed the calls that it must not object to
     * @param needless those that only accompany a call which it keeps the program from making
     */
    private record Judged(
            Filter filter, Map<Call, Verdict> verdicts, List<Call> needed, Set<Call> needless, Permits permits) {}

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

    /** Whether a call that the program's own code makes might be denied or punished. */
    public static boolean mayObjectTo(StoppedTracee thread, int number) {
        if (ProcFiles.statusNumber(thread.tid(), "Seccomp") == 0) {
            return false;
        }
        List<ByteBuffer> programs = programsOf(thread);
        return programs.isEmpty()
                ? !OwnFilter.isSharedBy(thread.tid(), 0)
                : programs.stream()
                        .map(program -> Filter.decode(program.array()))
                        .map(filter -> FilterPrefix.remove(filter)
                                .map(Original::filter)
                                .orElse(filter))
                        .anyMatch(filter -> !filter.evaluate(number, List.of()).equals(Set.of(Verdict.ALLOWED)));
    }

    /** Empty if they cannot be read. */
    private static List<ByteBuffer> programsOf(StoppedTracee thread) {
        List<ByteBuffer> programs = new ArrayList<>();
        for (Optional<byte[]> next; (next = thread.seccompFilter(programs.size())).isPresent(); ) {
            programs.add(ByteBuffer.wrap(next.get()));
        }
        return programs;
    }

    /**
     * Finds the thread's filters, and what they let the agent do.
     *
     * @param inherited what the agent before an exec knew, for a recorder that may not read filters
     * @throws ForensicsException if the stopped thread must not get the agent
     */
    public Findings examine(StoppedTracee thread, boolean usesRseq, List<Filter> inherited) {
        int tid = thread.tid();
        if (ProcFiles.statusNumber(tid, "Seccomp") == 0) {
            return new Findings(Permits.ALL, List.of());
        }
        refuseStrictMode(tid);
        List<ByteBuffer> programs = programsOf(thread);
        if (programs.isEmpty()) {
            inherited.forEach(filter -> programs.add(ByteBuffer.wrap(filter.encode())));
        }
        Permits permits = Permits.ALL;
        if (programs.isEmpty() || programs.size() < ProcFiles.statusNumber(tid, "Seccomp_filters")) {
            if (!OwnFilter.isSharedBy(tid, programs.size())) {
                throw new ForensicsException("thread " + tid + " has a seccomp filter that might punish the agent's"
                        + " calls, and it cannot be read. Record as root, from a process that has no filter itself.");
            }
            Map<Call, Verdict> own = judge(OwnFilter::verdictOn, call -> OwnFilter.verdictOn(call) == Verdict.ALLOWED);
            boolean inspectsCode =
                    InspectionPermit.CALLS.stream().allMatch(call -> OwnFilter.verdictOn(call) == Verdict.ALLOWED);
            permits = permitsOf(tid, own, AgentCalls.ALL, usesRseq).and(new Permits(true, true, true, inspectsCode));
        }
        if (remembered.size() > MOST_REMEMBERED) {
            remembered.clear();
        }
        List<Judged> stack = programs.stream()
                .map(program ->
                        remembered.computeIfAbsent(program, unused -> evaluate(tid, Filter.decode(program.array()))))
                .toList();
        for (Judged judged : stack) {
            Map<Call, Verdict> verdicts = new HashMap<>(judged.verdicts);
            verdicts.keySet().removeIf(call -> stack.stream().anyMatch(any -> any.needless.contains(call)));
            permits = permits.and(permitsOf(tid, verdicts, judged.needed, usesRseq))
                    .and(judged.permits);
        }
        return new Findings(permits, stack.stream().map(Judged::filter).toList());
    }

    private static Permits permitsOf(int tid, Map<Call, Verdict> verdicts, List<Call> needed, boolean usesRseq) {
        for (Call call : needed) {
            Verdict verdict = verdicts.getOrDefault(call, Verdict.ALLOWED);
            if (verdict != Verdict.ALLOWED
                    && call.need() != Need.FOR_WRITE_TRACKING
                    && (call.need() != Need.FOR_RSEQ || usesRseq)
                    && (call.need() != Need.MAY_FAIL || verdict != Verdict.FAILS)) {
                throw new ForensicsException("the seccomp filter of thread " + tid
                        + (verdict == Verdict.FAILS ? " denies " : " would punish it for ") + call.name()
                        + ", a call that the agent needs. Allow it; in a unit, with SystemCallFilter=" + call.name()
                        + ".");
            }
        }
        boolean tracksWrites = verdicts.keySet().stream()
                .noneMatch(call -> call.need() == Need.FOR_WRITE_TRACKING || call.number() == SyscallNumbers.MREMAP);
        return new Permits(tracksWrites, AgentCalls.ON_SOCKETS.stream().noneMatch(verdicts::containsKey), true, true);
    }

    /** Behind the agent's prefix, a filter need only allow the calls of the stub. */
    private static Judged evaluate(int tid, Filter installed) {
        Optional<Original> original = FilterPrefix.remove(installed);
        Filter filter = original.map(Original::filter).orElse(installed);
        if (filter.readsAddress()) {
            throw new ForensicsException("the seccomp filter of thread " + tid + " judges a call by its address, and"
                    + " the agent makes the program's calls from addresses of its own.");
        }
        Function<Call, Set<Verdict>> outcomes = call -> filter.evaluate(call.number(), call.arguments());
        Predicate<Call> isPossible = prompt -> outcomes.apply(prompt).contains(Verdict.ALLOWED);
        boolean sparesStub = original.filter(Original::sparesStub).isPresent();
        List<Call> ofStub = AgentCalls.OF_STUB.stream()
                .filter(call -> !sparesStub || !StubExemption.CALLS.contains(call.number()))
                .toList();
        boolean inspectsCode = InspectionPermit.CALLS.stream().map(outcomes).allMatch(Set.of(Verdict.ALLOWED)::equals);
        return new Judged(
                installed,
                judge(call -> outcomes.apply(call).stream().reduce(Verdict.ALLOWED, Verdict::orWorse), isPossible),
                original.isPresent() ? ofStub : AgentCalls.ALL,
                AgentCalls.ALL.stream()
                        .filter(call ->
                                call.prompt().filter(isPossible.negate()).isPresent())
                        .collect(Collectors.toSet()),
                new Permits(true, true, !sparesStub, inspectsCode));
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
