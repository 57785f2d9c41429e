package dev.forensics.report.cause;

import dev.forensics.debug.travel.Position;
import dev.forensics.linux.glibc.GlibcFunction;
import dev.forensics.linux.glibc.GlibcLayout;
import dev.forensics.report.language.LanguageWait;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.trace.syscall.ArgumentType;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.trace.syscall.SyscallTable;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** What each thread waits for at the scene's present moment, and whether some wait for each other's mutexes. */
public final class ThreadWaits {

    private record Blocked(long mutex, int owner) {}

    private final CrashScene scene;
    private final Map<Integer, String> descriptions = new HashMap<>();
    private final Map<Integer, Blocked> blocked = new TreeMap<>();

    /** For each thread, the one that holds the lock that it waits for. */
    private final Map<Integer, Integer> holders = new TreeMap<>();

    /** What a language says of a thread counts for more than the call that it is in. */
    public ThreadWaits(CrashScene scene, Detours detours, List<LanguageWait> inLanguages) {
        this.scene = scene;
        for (LanguageWait wait : inLanguages) {
            descriptions.put(wait.tid(), ProgramText.message(wait.waitsFor()));
            holders.put(wait.tid(), wait.holder());
        }
        for (ThreadImage thread : scene.threads()) {
            if (!descriptions.containsKey(thread.tid())) {
                detours.search("a thread's call", () -> scene.pendingCall(thread))
                        .ifPresent(number -> descriptions.put(thread.tid(), describe(thread, number)));
            }
        }
        blocked.forEach((tid, wait) -> holders.put(tid, wait.owner));
    }

    private String describe(ThreadImage thread, int number) {
        long first = thread.registers().callArgument(0);
        if (number != SyscallNumbers.FUTEX) {
            boolean hasDescriptor = SyscallTable.lookup(number).stream()
                    .anyMatch(call -> !call.arguments().isEmpty()
                            && call.arguments().get(0).type() == ArgumentType.FD);
            return "in " + SyscallTable.name(number)
                    + (hasDescriptor ? " on descriptor " + scene.descriptor((int) first) : "");
        }
        List<StackFrame> stack = scene.stack(thread.tid()).stream()
                .takeWhile(frame -> scene.frames().isRuntime(frame)
                        || frame.calls(GlibcFunction.MUTEX_LOCK::isNamed)
                        || frame.line() == null)
                .toList();
        if (StackFrame.anyCalls(stack, GlibcFunction.MUTEX_LOCK::isNamed)) {
            int owner = (int) scene.readLong(GlibcLayout.mutexOwnerAt(first));
            blocked.put(thread.tid(), new Blocked(first, owner));
            boolean lives = scene.threads().stream().anyMatch(other -> other.tid() == owner);
            return "for the mutex at " + scene.describe(first)
                    + (owner == 0 ? "" : ", held by thread " + owner + (lives ? "" : ", which is not in the process"));
        } else if (StackFrame.anyCalls(stack, GlibcFunction.JOIN::isNamed)) {
            return "for thread " + (int) thread.registers().callArgument(GlibcLayout.JOINED_THREAD_ARGUMENT)
                    + " to end";
        }
        return (StackFrame.anyCalls(stack, GlibcFunction.CONDITION_WAIT::isNamed)
                        ? "on the condition variable at "
                        : "on the futex at ")
                + scene.describe(first);
    }

    @Nullable
    public String of(int tid) {
        return descriptions.get(tid);
    }

    /** Empty if there is none. */
    public List<Integer> cycle() {
        for (int start : holders.keySet()) {
            List<Integer> path = new ArrayList<>();
            int tid = start;
            for (Integer holder; (holder = holders.get(tid)) != null && !path.contains(tid); tid = holder) {
                path.add(tid);
            }
            if (path.contains(tid)) {
                return List.copyOf(path.subList(path.indexOf(tid), path.size()));
            }
        }
        return List.of();
    }

    /** Blames the wait that began last, since until then there was no deadlock. */
    public void explainCycle(Explanation explanation, IntFunction<List<StackFrame>> stacks) {
        if (!blocked.keySet().containsAll(cycle())) {
            cycle().forEach(tid -> explanation.links.add(scene.links()
                    .here("wait", "Thread " + tid + " waits " + of(tid) + ".", tid, null)
                    .withStack(stacks.apply(tid))));
            explanation.end =
                    "These locks are the language's own, so which thread was the last to ask is not searched.";
            return;
        } else if (scene.isObserved()) {
            cycle().forEach(tid -> explanation.links.add(
                    scene.links().here("wait", "Thread " + tid + " waits " + of(tid) + ".", tid, null)));
            explanation.end = "The process was observed, so which of these threads was the last to ask is unknown.";
            return;
        }
        Position end = scene.position();
        List<TrailLink> links = new ArrayList<>();
        for (int tid : cycle()) {
            Blocked wait = Objects.requireNonNull(blocked.get(tid));
            String mutex = scene.describe(wait.mutex);
            if (scene.backToEntry(GlibcFunction.MUTEX_LOCK.entries(), tid)) {
                links.add(scene.links()
                        .ofCall(
                                "wait",
                                "Thread " + tid + " asks for the mutex at " + mutex + ", and never gets it.",
                                tid));
            }
            scene.seek(end);
            if (scene.backToWrite(new ValueLocation.InMemory(GlibcLayout.mutexOwnerAt(wait.mutex), Integer.BYTES))
                    .filter(writer -> writer.tid() == wait.owner)
                    .isPresent()) {
                links.add(scene.links()
                        .here("lock", "Thread " + wait.owner + " takes the mutex at " + mutex + ".", wait.owner, null));
            }
            scene.seek(end);
        }
        links.sort(Comparator.comparingLong(TrailLink::event)
                .thenComparing(TrailLink::kind)
                .reversed());
        explanation.links.addAll(links);
        if (links.size() < 2 * cycle().size()) {
            explanation.end = (scene.checkpoints().soFar().stream().anyMatch(CheckpointInfo::observed)
                            ? "The trail leaves the exact stretch"
                            : "The trail leaves the window")
                    + ": some of the mutexes were taken or asked for before it.";
        }
        links.stream()
                .filter(link -> link.kind().equals("wait"))
                .findFirst()
                .ifPresent(link -> explanation.blame(
                        link, "This line closes the cycle: it is the last to ask for one of its mutexes."));
    }
}
