package dev.forensics.report.cause;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedMemory;
import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.Position;
import dev.forensics.linux.abi.Signals;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Allocators;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.trail.Trail;
import dev.forensics.report.trail.ValueFollower;
import dev.forensics.trace.event.Event;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.Operation;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Explains a fault: finds the value that made the instruction fail, and follows it. */
public record FaultCause(CrashScene scene, Explanation explanation) {
    private static final int NULL_PAGE = 4096;
    private static final int STACK_GUARD_BYTES = 64 << 10;
    private static final int MOST_LOADS_CHECKED = 3;

    /** The scene stands before the faulting instruction. */
    public void explainFault(int tid, Event.Signal signal) {
        long pc = signal.registers().pc();
        if (!scene.isExecutable(pc)) {
            explanation.detail = "a jump to " + Quoting.hex(pc) + ", where there is no code";
            if (scene.stepBack(tid)) {
                explainJump(tid, scene.operation(tid));
            }
            return;
        }
        Operation operation = scene.operation(tid);
        if (signal.number() == Signals.SIGFPE && operation.mnemonic().endsWith("DIV")) {
            ValueLocation divisor = operation.operand(0).orElseThrow();
            boolean isZero = scene.value(tid, divisor) == 0;
            explanation.detail = isZero ? "a division by zero" : "a division whose quotient overflows";
            crash(tid, operation, "The divisor is " + Quoting.hex(scene.value(tid, divisor)) + ".");
            follow(tid, divisor, ValueFollower.Goal.BAD_NUMBER, operation, isZero ? "the zero" : "the divisor");
            return;
        }
        boolean isAccess = signal.number() == Signals.SIGSEGV || signal.number() == Signals.SIGBUS;
        Optional<UsedMemory> access = isAccess ? failedAccess(operation, signal.address()) : Optional.empty();
        int flow = operation.instruction.getFlowControl();
        if (access.isPresent()) {
            explainAccess(tid, operation, access.get());
        } else if (isAccess
                && (flow == FlowControl.RETURN
                        || flow == FlowControl.INDIRECT_CALL
                        || flow == FlowControl.INDIRECT_BRANCH)) {
            explainJump(tid, operation);
        } else {
            explanation.blame(
                    crash(tid, operation, "The instruction faults."),
                    "The instruction itself faults, and no bad value was found to follow.");
        }
    }

    /** The kernel reports no address for one that is not canonical. */
    private Optional<UsedMemory> failedAccess(Operation operation, long reported) {
        return Stream.concat(
                        operation.memory().stream().filter(memory -> {
                            long distance = reported - operation.placeOf(memory).address();
                            return distance >= 0
                                    && distance
                                            < (operation.instruction.isStringInstruction()
                                                    ? NULL_PAGE
                                                    : operation.placeOf(memory).size());
                        }),
                        operation.memory().stream()
                                .filter(memory -> !scene.isMapped(
                                        operation.placeOf(memory).address())))
                .findFirst();
    }

    private void explainAccess(int tid, Operation operation, UsedMemory access) {
        long address = operation.placeOf(access).address();
        String what = (access.getAccess() == OpAccess.READ || access.getAccess() == OpAccess.COND_READ
                        ? "a read of "
                        : "a write to ")
                + Quoting.hex(address);
        int base = access.getBase();
        long stackPointer = operation.value(Register.RSP);
        if (Math.abs(address - stackPointer) < STACK_GUARD_BYTES
                && (base == Register.RSP || !scene.isMapped(stackPointer))) {
            explanation.detail = "a stack overflow";
            explanation.blame(
                    crash(tid, operation, "The stack has no room for " + what + "."),
                    "The thread has used up its stack here.");
            return;
        }
        boolean isNull = address >= 0 && address < NULL_PAGE;
        explanation.detail = what
                + (isNull
                        ? ", through a null pointer"
                        : scene.isMapped(address) ? ", which its mapping does not allow" : ", which is not mapped");
        boolean blamesIndex = Register.isGPR(access.getIndex())
                && (!Register.isGPR(base) || (scene.isMapped(operation.value(base)) && !scene.isMapped(address)));
        int register = blamesIndex ? access.getIndex() : base;
        if (!Register.isGPR(register)) {
            explanation.blame(
                    crash(tid, operation, "The address is part of the instruction."),
                    "The bad address is a constant in this line.");
            return;
        }
        ValueLocation.InRegister place = ValueLocation.InRegister.of(register);
        String role = blamesIndex ? "index" : "pointer";
        crash(
                tid,
                operation,
                "The " + role + " in " + Registers.name(place.register() - Register.RAX) + " is "
                        + Quoting.hex(operation.value(register)) + ".");
        follow(
                tid,
                place,
                blamesIndex ? ValueFollower.Goal.BAD_NUMBER : ValueFollower.Goal.BAD_ADDRESS,
                operation,
                isNull && !blamesIndex ? "the null pointer" : "the bad " + role);
    }

    private void explainJump(int tid, Operation operation) {
        boolean isReturn = operation.instruction.getFlowControl() == FlowControl.RETURN;
        Optional<ValueLocation> target = isReturn
                ? operation.load().map(operation::placeOf)
                : operation.instruction.getOpCount() == 1 ? operation.operand(0) : Optional.empty();
        if (target.isEmpty()) {
            crash(tid, operation, "This is the last instruction that ran.");
            explanation.end = Trail.End.LOST.sentence;
            return;
        }
        String address = Quoting.hex(scene.value(tid, target.get()));
        explanation.detail = (isReturn ? "a return to " : "a jump to ") + address + ", where there is no code";
        crash(tid, operation, (isReturn ? "The return address is " : "The target is ") + address + ".");
        if (isReturn) {
            explainOverwrite(tid, target.get(), "the return address");
        } else {
            follow(tid, target.get(), ValueFollower.Goal.BAD_ADDRESS, operation, "the bad function pointer");
        }
    }

    /** For a place that the program must never write, so that the last write is the guilty one. */
    void explainOverwrite(int tid, ValueLocation place, String what) {
        Trail trail = ValueFollower.follow(scene, tid, place, ValueFollower.Goal.BAD_NUMBER);
        Optional<TrailLink> first =
                trail.writes.stream().findFirst().map(Trail.Write::link).filter(link -> !Allocators.isIn(link.stack()));
        add(trail, trail.writes.size(), first);
        first.ifPresent(link -> explanation.blame(link, "This line overwrites " + what + "."));
    }

    private TrailLink crash(int tid, Operation operation, String text) {
        TrailLink link = scene.link("crash", text, tid, operation.text());
        explanation.links.add(link);
        return link;
    }

    private void follow(int tid, ValueLocation place, ValueFollower.Goal goal, Operation operation, String what) {
        Position crash = scene.position();
        List<Trail.Load> loads = new ArrayList<>();
        int base = operation.load().map(UsedMemory::getBase).orElse(Register.NONE);
        if (place instanceof ValueLocation.InMemory memory
                && Register.isGPR64(base)
                && !scene.isOnStack(tid, memory.address())) {
            loads.add(new Trail.Load(crash, tid, ValueLocation.InRegister.of(base), memory.address(), 0));
        }
        long value = scene.value(tid, place);
        Trail trail = ValueFollower.follow(scene, tid, place, goal);
        loads.addAll(trail.loads);
        if (goal == ValueFollower.Goal.BAD_ADDRESS
                && Long.compareUnsigned(value, NULL_PAGE) >= 0
                && (trail.end == Trail.End.ALLOCATOR || trail.end == Trail.End.WINDOW)) {
            loads.add(0, new Trail.Load(crash, tid, place, value, -1));
        }
        for (Trail.Load load : loads.subList(0, Math.min(loads.size(), MOST_LOADS_CHECKED))) {
            scene.seek(load.position());
            Optional<FreedBlock> freed = Allocators.isIn(scene.stack(load.tid()))
                    ? Optional.empty()
                    : FreedBlock.find(scene, load.tid(), load.pointer(), explanation.warnings);
            if (freed.isPresent()) {
                explanation.detail += ", after a use of freed memory";
                add(trail, Math.min(load.writesBefore() + 1, trail.writes.size()), Optional.empty());
                freed.get()
                        .addTo(
                                explanation,
                                "This line frees a block that is used afterwards, at " + Quoting.hex(load.address())
                                        + ".");
                return;
            }
        }
        Optional<TrailLink> guilty = trail.guilty(goal == ValueFollower.Goal.BAD_ADDRESS);
        add(trail, trail.writes.size(), guilty);
        if (trail.lastRead != null) {
            explanation.links.add(trail.lastRead);
        }
        if (trail.origin != null && !explanation.links.contains(trail.origin)) {
            explanation.links.add(trail.origin);
        }
        guilty.ifPresent(link -> explanation.blame(
                link,
                "This line " + (link.equals(trail.origin) && !link.kind().equals("write") ? "produces " : "writes ")
                        + what + "."));
    }

    private void add(Trail trail, int count, Optional<TrailLink> guilty) {
        trail.writes.subList(0, count).stream()
                .filter(write -> !write.isSpill() || guilty.equals(Optional.of(write.link())))
                .forEach(write -> explanation.links.add(write.link()));
        explanation.end = trail.end.sentence;
    }
}
