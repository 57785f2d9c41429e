package dev.forensics.replay.cause;

import com.github.icedland.iced.x86.Register;
import dev.forensics.linux.cpu.Registers;
import dev.forensics.replay.travel.Direction;
import dev.forensics.replay.travel.Position;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/**
 * A register that calls preserve can hold a value for minutes, which is too long to step back through. But only the
 * present function's own instructions can have changed it, and a run backwards to those skips all of its calls and loops.
 */
final class SavedRegister {
    private static final Set<Integer> PRESERVED =
            Set.of(Register.RBX, Register.RBP, Register.R12, Register.R13, Register.R14, Register.R15);

    enum Skip {
        /** To just after an instruction that writes the register, or to the function's entry. It may not have moved. */
        DONE,
        /** The register has had the value since the search ran out of history or time. */
        NOTHING_FOUND,
        /** The code does not keep to the rule, or has no known bounds. The scene has not moved. */
        IMPOSSIBLE
    }

    private SavedRegister() {}

    static Skip skipBack(Scene scene, int tid, Place.InRegister place) {
        if (!PRESERVED.contains(place.register())) {
            return Skip.IMPOSSIBLE;
        }
        Registers registers = scene.registers(tid);
        Place.InMemory function = scene.functionAround(registers.pc()).orElse(null);
        if (function == null) {
            return Skip.IMPOSSIBLE;
        } else if (function.address() == registers.pc()) {
            return Skip.DONE;
        }
        Position origin = scene.position();
        long value = scene.value(tid, place);
        Set<Long> stops = writers(scene, function, place);
        stops.add(function.address());
        boolean isFound = scene.runTo(Direction.BACKWARD, stops, tid);
        if (isFound && scene.operation(tid).writes(place)) {
            scene.stepForward(tid);
        }
        if (scene.hasThread(tid) && scene.value(tid, place) == value) {
            return isFound ? Skip.DONE : Skip.NOTHING_FOUND;
        }
        scene.seek(origin);
        return Skip.IMPOSSIBLE;
    }

    private static Set<Long> writers(Scene scene, Place.InMemory function, Place.InRegister place) {
        byte[] code = scene.read(function);
        Registers registers = scene.registers(scene.currentTid()).copy();
        Set<Long> writers = new HashSet<>();
        for (int at = 0; at < code.length; ) {
            registers.set(Registers.RIP, function.address() + at);
            Operation operation = new Operation(Arrays.copyOfRange(code, at, at + Operation.LONGEST), registers);
            if (operation.writes(place)) {
                writers.add(registers.pc());
            }
            at += Math.max(1, operation.instruction.getLength());
        }
        return writers;
    }
}
