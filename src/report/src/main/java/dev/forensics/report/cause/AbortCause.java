package dev.forensics.report.cause;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Position;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Allocators;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.trail.Trail;
import dev.forensics.report.trail.ValueFollower;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Explains a SIGABRT that the process sent itself, by who called abort. */
public record AbortCause(CrashScene scene, Explanation explanation, int tid) {
    private static final Pattern ABORT = Pattern.compile("(__GI_)?abort");
    private static final Pattern ASSERTION = Pattern.compile("(__GI_)?__assert_fail");
    private static final Pattern STACK_CHECK = Pattern.compile("(__GI_)?__stack_chk_fail");
    /** Under noexcept, a stripped runtime shows only the unwinder's call of its personality routine. */
    private static final Pattern TERMINATE =
            Pattern.compile("std::terminate.*|__cxxabiv1::__terminate.*|__gxx_personality_v0");

    private static final int MOST_STEPS_TO_CANARY = 40;
    private static final int CANARY_AT = 0x28;

    /** In the Itanium C++ ABI, the thrown object follows the unwinder's header, whose first word says what kind it is. */
    private static final int UNWIND_HEADER_BYTES = 32;

    private static final long GNU_PRIMARY_EXCEPTION = 0x474e5543432b2b00L;
    /** One that was rethrown from an exception_ptr points to the original from this far before its header. */
    private static final int PRIMARY_BEFORE_HEADER = 80;

    public static boolean isIn(List<StackFrame> stack) {
        return StackFrame.anyCalls(stack, ABORT);
    }

    public void explain() {
        TrailLink abort = scene.link("crash", "The program aborts.", tid, null);
        explanation.links.add(abort);
        List<StackFrame> stack = abort.stack();
        // A failed allocation inside terminate or assert is not what the program did wrong, so those come first.
        if (StackFrame.anyCalls(stack, ASSERTION) && backTo("__assert_fail")) {
            String condition = scene.readQuoted(scene.registers(tid).get(Registers.RDI));
            explanation.detail = "the failed assertion " + condition;
            explanation.blame(
                    scene.linkOfCall("assertion", "The assertion " + condition + " fails.", tid),
                    "This line's assertion fails.");
        } else if (StackFrame.anyCalls(stack, STACK_CHECK) && backTo("__stack_chk_fail")) {
            explanation.detail = "a smashed stack";
            explainCanary();
        } else if (StackFrame.anyCalls(stack, TERMINATE)) {
            explainTerminate(abort);
        } else if (Allocators.isIn(stack)) {
            explanation.detail = "an abort in the allocator, which found its heap damaged";
            explanation.end =
                    "The trail cannot be followed: the allocator does not say which of its checks failed on what.";
            if (StackFrame.anyCalls(stack, Allocators.RELEASING) && backTo("free", "realloc")) {
                explainFree();
            }
        } else {
            explanation.detail = "a call of abort";
            explanation.blame(abort, "This line aborts the program.");
        }
    }

    private boolean backTo(String... functions) {
        return scene.runTo(Direction.BACKWARD, scene.functions(List.of(functions)), tid);
    }

    private void explainCanary() {
        for (int step = 0; step < MOST_STEPS_TO_CANARY && scene.stepBackOverBinding(tid); step++) {
            Instruction instruction = scene.operation(tid).instruction;
            if (instruction.getSegmentPrefix() == Register.FS
                    && instruction.getMemoryDisplacement64() == CANARY_AT
                    && instruction.getOp0Kind() == OpKind.REGISTER) {
                new FaultCause(scene, explanation)
                        .explainOverwrite(
                                tid,
                                ValueLocation.InRegister.of(instruction.getOp0Register()),
                                "the canary that guards the return address");
                return;
            }
        }
        explanation.end = "The trail cannot be followed: the check of the canary was not found.";
    }

    private void explainFree() {
        Position entry = scene.position();
        long block = scene.registers(tid).get(Registers.RDI);
        TrailLink again = scene.linkOfCall(
                "free", "The block at " + Quoting.hex(block) + " is given to the allocator, which refuses it.", tid);
        explanation.links.add(again);
        scene.seek(entry);
        Optional<FreedBlock> freed =
                FreedBlock.find(scene, tid, ValueLocation.InRegister.general(Registers.RDI), explanation.warnings);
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
        // glibc keeps a block's size in the word before it. If the program wrote that last, it has overrun a neighbour.
        scene.seek(entry);
        ValueLocation.InMemory size = new ValueLocation.InMemory(block - Long.BYTES, Long.BYTES);
        Optional<CrashScene.Writer> writer = scene.backToWrite(size);
        if (writer.isPresent() && !Allocators.isIn(scene.stack(writer.get().tid())) && isAllocation(entry, block)) {
            scene.seek(entry);
            new FaultCause(scene, explanation)
                    .explainOverwrite(tid, size, "the allocator's header of the block at " + Quoting.hex(block));
        }
    }

    /** Whether the allocator returned this very pointer. Before any other pointer there is no header to damage. */
    private boolean isAllocation(Position entry, long block) {
        scene.seek(entry);
        Trail age = ValueFollower.follow(
                scene, tid, ValueLocation.InRegister.general(Registers.RDI), ValueFollower.Goal.AGE_OF_POINTER);
        return age.end == Trail.End.ALLOCATOR && age.values.equals(Set.of(block));
    }

    /** The runtime catches an exception before it terminates for it, and again to print it. */
    private void explainTerminate(TrailLink abort) {
        Position end = scene.position();
        if (backTo("__cxa_begin_catch") && StackFrame.anyCalls(scene.stack(tid), TERMINATE)) {
            long header = scene.registers(tid).get(Registers.RDI);
            boolean isRethrown = scene.readLong(header) == GNU_PRIMARY_EXCEPTION + 1;
            explanation.detail = "an uncaught C++ exception";
            explainThrow(isRethrown ? scene.readLong(header - PRIMARY_BEFORE_HEADER) : header + UNWIND_HEADER_BYTES);
        } else {
            scene.seek(end);
            explanation.detail = "a call of std::terminate";
            explanation.blame(abort, "This line makes the C++ runtime terminate the program.");
        }
    }

    private void explainThrow(long object) {
        Set<Long> entries = scene.functions(List.of("__cxa_throw", "__cxa_init_primary_exception"));
        while (scene.hasTime() && scene.runTo(Direction.BACKWARD, entries)) {
            int thrower = scene.currentTid();
            Registers registers = scene.registers(thrower);
            if (registers.get(Registers.RDI) == object) {
                String type = scene.typeName(registers.get(Registers.RSI));
                explanation.detail = "an uncaught " + type;
                explanation.blame(
                        scene.link("throw", "A " + type + " is thrown.", thrower, null),
                        "This line throws the exception that nothing catches.");
                return;
            }
        }
        explanation.end = scene.hasTime()
                ? "The trail leaves the window: the exception was thrown before it."
                : Trail.End.LIMIT.sentence;
    }
}
