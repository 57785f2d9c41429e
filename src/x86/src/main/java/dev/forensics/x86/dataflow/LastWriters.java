package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.Register;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The instructions of one call that may have been the last to write a register or a slot of its frame, on any path. */
final class LastWriters {
    /** With the state before it. */
    record Writer(Instruction instruction, EarlierState state) {}

    private final Map<Long, Writer> writers = new LinkedHashMap<>();
    private final Map<Long, EarlierState> states = new HashMap<>();
    private final Deque<Long> open = new ArrayDeque<>();
    private final ValueLocation place;
    private @Nullable EarlierState atEntry;
    private boolean isComplete = true;
    private boolean passesUnknownStore;
    private int steps;

    LastWriters(FlowGraph graph, long pc, EarlierState state, ValueLocation place, int mostSteps) {
        this.place = place;
        List<Instruction> first = graph.before(pc);
        visit(graph, pc, state, first);
        while (!open.isEmpty() && steps++ < mostSteps) {
            long address = open.remove();
            visit(graph, address, states.getOrDefault(address, state), graph.before(address));
        }
        isComplete &= open.isEmpty();
    }

    private void visit(FlowGraph graph, long address, EarlierState state, List<Instruction> before) {
        if (address == graph.entry) {
            atEntry = atEntry == null ? state : atEntry.or(state);
        } else if (before.isEmpty()) {
            isComplete = false;
        }
        for (Instruction instruction : before) {
            EarlierState earlier = state.before(instruction);
            if (writes(instruction, earlier)) {
                writers.merge(
                        instruction.getIP(),
                        new Writer(instruction, earlier),
                        (one, other) -> new Writer(instruction, one.state.or(other.state)));
            } else {
                EarlierState known = states.get(instruction.getIP());
                if (!states.merge(instruction.getIP(), earlier, EarlierState::or)
                        .equals(known)) {
                    open.add(instruction.getIP());
                }
            }
        }
    }

    private boolean writes(Instruction instruction, EarlierState before) {
        if (place instanceof ValueLocation.InRegister register) {
            // Code that uses another register after a call knows that the callee leaves it alone.
            return instruction.getMnemonic() == Mnemonic.CALL
                    ? register.register() == Register.RAX || register.register() == Register.RDX
                    : EarlierState.writtenBy(instruction).contains(register.register());
        }
        Optional<ValueLocation.InMemory> store = before.storeOf(instruction);
        passesUnknownStore |= store.isEmpty() && EarlierState.stores(instruction);
        return store.filter(((ValueLocation.InMemory) place)::overlaps).isPresent();
    }

    List<Writer> writers() {
        return List.copyOf(writers.values());
    }

    /** Present if some path from the entry does not write it. */
    Optional<EarlierState> atEntry() {
        return Optional.ofNullable(atEntry);
    }

    /** False if some path comes from code that is not known. */
    boolean isComplete() {
        return isComplete;
    }

    /** Whether a call, or a store through an unknown pointer, may have written the slot after these did. */
    boolean passesUnknownStore() {
        return passesUnknownStore;
    }

    int steps() {
        return steps;
    }
}
