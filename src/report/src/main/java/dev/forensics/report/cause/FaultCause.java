package dev.forensics.report.cause;

import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.Position;
import dev.forensics.linux.abi.Signals;
import dev.forensics.report.inference.BytePattern;
import dev.forensics.report.inference.SceneThread;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.trail.Overwrite;
import dev.forensics.report.trail.Trail;
import dev.forensics.report.trail.ValueFollower;
import dev.forensics.trace.event.Event;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.MemoryAccess;
import dev.forensics.x86.dataflow.Operation;
import dev.forensics.x86.dataflow.OriginSearch;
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
        if (!scene.memory().isExecutable(pc)) {
            explanation.detail = "a jump to " + Quoting.hex(pc) + ", where there is no code";
            if (scene.stepBack(tid)) {
                explainJump(tid, scene.operation(tid));
            } else if (scene.isObserved()) {
                inferJump(tid, signal.registers());
            }
            return;
        }
        Operation operation = scene.operation(tid);
        if (signal.number() == Signals.SIGFPE && operation.divisor().isPresent()) {
            ValueLocation divisor = operation.divisor().orElseThrow();
            boolean isZero = scene.value(tid, divisor) == 0;
            explanation.detail = isZero ? "a division by zero" : "a division whose quotient overflows";
            crash(tid, operation, "The divisor is " + Quoting.hex(scene.value(tid, divisor)) + ".");
            follow(tid, divisor, ValueFollower.Goal.BAD_NUMBER, operation, isZero ? "the zero" : "the divisor");
            return;
        }
        boolean isAccess = signal.number() == Signals.SIGSEGV || signal.number() == Signals.SIGBUS;
        Optional<MemoryAccess> access = isAccess ? failedAccess(operation, signal.address()) : Optional.empty();

        if (access.isPresent()) {
            explainAccess(tid, operation, access.get());
        } else if (isAccess && operation.hasVariableTarget()) {
            explainJump(tid, operation);
        } else {
            explanation.blame(
                    crash(tid, operation, "The instruction faults."),
                    "The instruction itself faults, and no bad value was found to follow.");
        }
    }

    /** The kernel reports no address for one that is not canonical. */
    private Optional<MemoryAccess> failedAccess(Operation operation, long reported) {
        return Stream.concat(
                        operation.accesses().stream().filter(memory -> {
                            long distance = reported - memory.location().address();
                            return distance >= 0
                                    && distance
                                            < (operation.isStringInstruction()
                                                    ? NULL_PAGE
                                                    : memory.location().size());
                        }),
                        operation.accesses().stream()
                                .filter(memory -> !scene.memory()
                                        .isMapped(memory.location().address())))
                .findFirst();
    }

    private void explainAccess(int tid, Operation operation, MemoryAccess access) {
        long address = access.location().address();
        String what = (access.onlyReads() ? "a read of " : "a write to ") + Quoting.hex(address);
        Optional<ValueLocation.InRegister> base = access.base();
        Registers registers = operation.registers();
        long stackPointer = registers.stackPointer();
        if (Math.abs(address - stackPointer) < STACK_GUARD_BYTES
                && (base.equals(Optional.of(ValueLocation.InRegister.STACK_POINTER))
                        || !scene.memory().isMapped(stackPointer))) {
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
                        : scene.memory().isMapped(address)
                                ? ", which its mapping does not allow"
                                : ", which is not mapped");
        boolean blamesIndex = access.index().isPresent()
                && (base.isEmpty()
                        || (scene.memory().isMapped(base.get().valueIn(registers))
                                && !scene.memory().isMapped(address)));
        ValueLocation.InRegister place = (blamesIndex ? access.index() : base).orElse(null);
        if (place == null) {
            explanation.blame(
                    crash(tid, operation, "The address is part of the instruction."),
                    "The bad address is a constant in this line.");
            return;
        }

        String role = blamesIndex ? "index" : "pointer";
        crash(
                tid,
                operation,
                "The " + role + " in " + place.name() + " is " + Quoting.hex(place.valueIn(registers)) + ".");
        follow(
                tid,
                place,
                blamesIndex ? ValueFollower.Goal.BAD_NUMBER : ValueFollower.Goal.BAD_ADDRESS,
                operation,
                isNull && !blamesIndex ? "the null pointer" : "the bad " + role);
    }

    private void explainJump(int tid, Operation operation) {
        boolean isReturn = operation.isReturn();
        Optional<ValueLocation> target = operation.target();
        if (target.isEmpty()) {
            crash(tid, operation, "This is the last instruction that ran.");
            explanation.end = Trail.End.LOST.sentence;
            return;
        }
        String address = Quoting.hex(scene.value(tid, target.get()));
        explanation.detail = (isReturn ? "a return to " : "a jump to ") + address + ", where there is no code";
        crash(tid, operation, (isReturn ? "The return address is " : "The target is ") + address + ".");
        if (isReturn) {
            new Overwrite(scene, explanation).explain(tid, target.get(), "the return address");
        } else {
            follow(tid, target.get(), ValueFollower.Goal.BAD_ADDRESS, operation, "the bad function pointer");
        }
    }

    /** Only the stack can show how the thread got there: a call has left its return address, and a return its target. */
    private void inferJump(int tid, Registers registers) {
        String address = Quoting.hex(registers.pc());
        explanation.links.add(scene.links().here("crash", "The thread is at " + address + ".", tid, null));
        Registers caller =
                OriginSearch.beforeCall(new SceneThread(scene, tid), registers).orElse(null);
        if (caller != null) {
            scene.assume(tid, caller);
            Operation call = scene.operation(tid);
            ValueLocation target = call.hasVariableTarget() ? call.target().orElse(null) : null;
            if (target != null && scene.value(tid, target) == registers.pc()) {
                String place = target instanceof ValueLocation.InMemory memory ? Quoting.hex(memory.address()) : null;
                explanation.links.add(scene.links()
                        .here(place == null ? "origin" : "read", "This call went there.", tid, call.text())
                        .inferredFrom(new TrailLink.Evidence(place, address, null, null, null, null)));
                follow(tid, target, ValueFollower.Goal.BAD_ADDRESS, call, "the bad function pointer");
                return;
            }
            scene.assume(tid, registers);
        }
        ValueLocation.InMemory popped = new ValueLocation.InMemory(registers.stackPointer() - Long.BYTES, Long.BYTES);
        if (BytePattern.isRare(registers.pc()) && scene.value(tid, popped) == registers.pc()) {
            String place = Quoting.hex(popped.address());
            explanation.links.add(scene.links()
                    .here("read", "A return went there, with the address from " + place + ".", tid, null)
                    .inferredFrom(new TrailLink.Evidence(place, address, null, null, null, null)));
            new Overwrite(scene, explanation).explain(tid, popped, "the return address");
        } else {
            explanation.end =
                    "How the thread got there is unknown: the stack shows no call or return that leads there.";
        }
    }

    private TrailLink crash(int tid, Operation operation, String text) {
        TrailLink link = scene.links().here("crash", text, tid, operation.text());
        explanation.links.add(link);
        return link;
    }

    private void follow(int tid, ValueLocation place, ValueFollower.Goal goal, Operation operation, String what) {
        Position crash = scene.position();
        boolean isReplayed = !scene.isObserved();
        List<Trail.Load> loads = new ArrayList<>();
        Optional<ValueLocation.InRegister> pointer = operation.load().flatMap(MemoryAccess::pointer);
        if (isReplayed
                && place instanceof ValueLocation.InMemory memory
                && pointer.isPresent()
                && !scene.isOnStack(tid, memory.address())) {
            loads.add(new Trail.Load(crash, tid, pointer.get(), memory.address(), 0));
        }
        long value = scene.value(tid, place);
        Trail trail = ValueFollower.follow(scene, tid, place, goal);
        loads.addAll(trail.loads);
        if (isReplayed
                && goal == ValueFollower.Goal.BAD_ADDRESS
                && Long.compareUnsigned(value, NULL_PAGE) >= 0
                && (trail.end == Trail.End.ALLOCATOR
                        || trail.end == Trail.End.WINDOW
                        || trail.end == Trail.End.RETURNED
                        || trail.end == Trail.End.OBSERVED)) {
            loads.add(0, new Trail.Load(crash, tid, place, value, -1));
        }
        for (Trail.Load load : loads.subList(0, Math.min(loads.size(), MOST_LOADS_CHECKED))) {
            scene.seek(load.position());
            Optional<FreedBlock> freed = scene.frames().areInAllocator(scene.stack(load.tid()))
                    ? Optional.empty()
                    : FreedBlock.find(scene, load.tid(), load.pointer(), explanation.warnings);
            if (freed.isPresent()) {
                explanation.detail += ", after a use of freed memory";
                explanation.addWrites(trail, Math.min(load.writesBefore() + 1, trail.writes.size()), Optional.empty());
                freed.get()
                        .addTo(
                                explanation,
                                "This line frees a block that is used afterwards, at " + Quoting.hex(load.address())
                                        + ".");
                return;
            }
        }
        Optional<TrailLink> guilty = trail.guilty(goal == ValueFollower.Goal.BAD_ADDRESS);
        explanation.addWrites(trail, trail.writes.size(), guilty);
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
}
