package dev.forensics.report.trail;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Position;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.Operation;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.HashSet;
import java.util.Set;

/**
 * A register can hold a value for minutes, which is too long to step back through. A run backwards to the instructions of
 * the present function that may have changed it skips all of its loops, and for a register that calls preserve, its calls.
 */
final class RegisterSkip {
    private static final int FEW_STEPS = 8;

    enum Result {
        /** To just after a write of the register or a call, or to the function's entry. It may not have moved. */
        DONE,
        /** The register has had the value since the search ran out of history or time. */
        NOTHING_FOUND,
        /** The code does not keep to the rule, or has no known bounds. The scene has not moved. */
        IMPOSSIBLE
    }

    private RegisterSkip() {}

    /** A skip costs as much as a few steps, and most registers were written just before their use. */
    static boolean isWorthwhile(ValueLocation.InRegister place, int stepsTaken) {
        return place.isPreservedByCalls() || stepsTaken >= FEW_STEPS;
    }

    static Result back(CrashScene scene, int tid, ValueLocation.InRegister place) {
        Registers registers = scene.registers(tid);
        ValueLocation.InMemory function = scene.functionAround(registers.pc()).orElse(null);
        if (function == null) {
            return Result.IMPOSSIBLE;
        }
        Set<Long> stops = new HashSet<>(Set.of(function.address()));
        Set<Long> writers = new HashSet<>();
        for (Operation operation : Operation.allIn(scene.read(function), function.address(), registers)) {

            if (operation.writes(place)) {
                writers.add(operation.address());
            }

            if (operation.isCall() && !place.isPreservedByCalls()) {
                stops.add(operation.nextAddress());
            }
        }
        if (stops.contains(registers.pc())) {
            return Result.DONE;
        }
        stops.addAll(writers);
        Position origin = scene.position();
        long value = scene.value(tid, place);

        boolean isFound = scene.runTo(Direction.BACKWARD, stops, tid);
        if (isFound && writers.contains(scene.registers(tid).pc())) {
            scene.stepForward(tid);
        }
        if (scene.hasThread(tid) && scene.value(tid, place) == value) {
            return isFound ? Result.DONE : Result.NOTHING_FOUND;
        }
        scene.seek(origin);
        return Result.IMPOSSIBLE;
    }
}
