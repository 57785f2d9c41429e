package dev.forensics.report.cause;

import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.Position;
import dev.forensics.linux.glibc.GlibcFunction;
import dev.forensics.linux.glibc.GlibcLayout;
import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.runtime.LanguageRuntimes;
import dev.forensics.report.scene.Allocators;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.trail.Overwrite;
import dev.forensics.report.trail.Trail;
import dev.forensics.report.trail.ValueFollower;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Explains a SIGABRT that the process sent itself, by who called abort. */
public record AbortCause(CrashScene scene, Explanation explanation, int tid) {

    public static boolean isIn(List<StackFrame> stack) {
        return StackFrame.anyCalls(stack, GlibcFunction.ABORT::isNamed);
    }

    public void explain() {
        TrailLink abort =
                scene.links().here("crash", scene.isObserved() ? lastWords() : "The program aborts.", tid, null);
        explanation.links.add(abort);
        List<StackFrame> stack = abort.stack();
        // A failed allocation inside terminate or assert is not what the program did wrong, so those come first.
        for (LanguageRuntime runtime : LanguageRuntimes.ALL) {
            if (scene.isObserved()
                    ? runtime.explainObservedAbort(scene, abort, explanation)
                    : runtime.explainAbort(scene, abort, explanation)) {
                return;
            }
        }
        if (scene.frames().areInAllocator(stack)) {
            explanation.detail = "an abort in the allocator, which found its heap damaged";
            explanation.end = scene.isObserved()
                    ? "The trail cannot be followed: the damage was done in an observed stretch or before it, and the allocator does not say where."
                    : "The trail cannot be followed: the allocator does not say which of its checks failed on what.";
            if (StackFrame.anyCalls(stack, Allocators::isReleasing)
                    && scene.backToEntry(List.of("free", "realloc"), tid)) {
                explainFree();
            }
        } else {
            explanation.detail = "a call of abort";
            explanation.blame(abort, "This line aborts the program.");
        }
    }

    /** A replay would show the failed check itself. */
    private String lastWords() {
        return scene.addressOf(GlibcLayout.ABORT_MESSAGE)
                .map(scene::readLong)
                .filter(scene.memory()::isMapped)
                .map(message -> "The program aborts, and the C library says "
                        + scene.memory().readQuoted(GlibcLayout.abortTextAt(message)) + ".")
                .orElse("The program aborts.");
    }

    private void explainFree() {
        Position entry = scene.position();
        long block = scene.argument(tid, 0);
        TrailLink again = scene.links()
                .ofCall(
                        "free",
                        "The block at " + Quoting.hex(block) + " is given to the allocator, which refuses it.",
                        tid);
        explanation.links.add(again);
        scene.seek(entry);
        Optional<FreedBlock> freed =
                FreedBlock.find(scene, tid, ValueLocation.InRegister.argument(0), explanation.warnings);
        if (freed.isPresent()) {
            explanation.detail = "a double free of " + Quoting.hex(block);
            freed.get()
                    .addTo(
                            explanation,
                            "This line frees a block that "
                                    + (again.at() == null
                                            ? "the program"
                                            : again.at().describe()) + " frees again.");
            return;
        }
        // If the program was the last to write the block's size, it has overrun a neighbour.
        scene.seek(entry);
        ValueLocation.InMemory size = new ValueLocation.InMemory(GlibcLayout.blockSizeAt(block), Long.BYTES);
        Optional<CrashScene.Writer> writer = scene.backToWrite(size);
        if (writer.isPresent()
                && !scene.frames().areInAllocator(scene.stack(writer.get().tid()))
                && isAllocation(entry, block)) {
            scene.seek(entry);
            new Overwrite(scene, explanation)
                    .explain(tid, size, "the allocator's header of the block at " + Quoting.hex(block));
        }
    }

    /** Whether the allocator returned this very pointer. Before any other pointer there is no header to damage. */
    private boolean isAllocation(Position entry, long block) {
        scene.seek(entry);
        Trail age = ValueFollower.follow(
                scene, tid, ValueLocation.InRegister.argument(0), ValueFollower.Goal.AGE_OF_POINTER);
        return age.end == Trail.End.ALLOCATOR && age.values.equals(Set.of(block));
    }
}
