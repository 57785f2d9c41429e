package dev.forensics.x86.code;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.forensics.linux.elf.FrameRule;
import dev.forensics.linux.sys.Kernel;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The unwind rule of a compiled function that has no table, from what its code does to the stack on a way from its entry.
 * A compiler gives an instruction one frame on all ways, so any will do that does not lead through a call that never
 * returns. Ways through calls are therefore tried last.
 */
public final class FrameShape {
    private static final int UNKNOWN = -1;
    private static final Map<Integer, Integer> PRESERVED = Map.of(
            Register.RBX, 3, Register.RBP, 6, Register.R12, 12, Register.R13, 13, Register.R14, 14, Register.R15, 15);

    /**
     * @param depth from the frame's base down to the stack pointer
     * @param framed the same for the frame pointer
     * @param probed the last constant in eax, which is how a large frame's size is passed to the stack probe
     */
    private record State(int at, long depth, long framed, long probed, Map<Integer, Long> saved) {
        State at(long other) {
            return new State((int) other, depth, framed, probed, saved);
        }

        State deeper(long bytes) {
            return new State(at, depth == UNKNOWN ? UNKNOWN : depth + bytes, framed, probed, saved);
        }

        Optional<FrameRule> rule() {
            return depth != UNKNOWN
                    ? Optional.of(new FrameRule(FrameRule.RSP, depth, saved, false))
                    : Optional.of(new FrameRule(FrameRule.RBP, framed, saved, false))
                            .filter(rule -> framed != UNKNOWN);
        }
    }

    private final byte[] code;
    private final BitSet seen = new BitSet();
    private final Deque<State> open = new ArrayDeque<>();

    /** Those at jumps through a table, which lead to the code that nothing else does. */
    private final Set<State> atTables = new HashSet<>();

    private FrameShape(byte[] code) {
        this.code = code;
    }

    /** For the instruction that holds a byte of a whole function's code. */
    public static Optional<FrameRule> ruleAt(byte[] function, int distance) {
        return new FrameShape(function).find(distance);
    }

    private Optional<FrameRule> find(int distance) {
        ByteArrayCodeReader reader = new ByteArrayCodeReader(code);
        Decoder decoder = new Decoder(64, reader, 0);
        open.add(new State(0, Long.BYTES, UNKNOWN, 0, Map.of()));
        while (!open.isEmpty()) {
            State state = open.removeFirst();
            if (state.at >= 0 && state.at < code.length && !seen.get(state.at)) {
                seen.set(state.at);
                reader.setPosition(state.at);
                decoder.setIP(state.at);
                Instruction instruction = decoder.decode();
                if (distance >= state.at && distance < instruction.getNextIP()) {
                    return state.rule();
                }
                follow(instruction, state);
            }
        }
        // A jump out of the function, with its frame taken down, is a tail call.
        Set<Optional<FrameRule>> rules = new HashSet<>();
        atTables.stream().filter(state -> state.depth != Long.BYTES).forEach(state -> rules.add(state.rule()));
        return rules.size() == 1 ? rules.iterator().next() : Optional.empty();
    }

    private void follow(Instruction instruction, State state) {
        State next = state.at(instruction.getNextIP());
        switch (instruction.getFlowControl()) {
            case FlowControl.NEXT -> open.addFirst(after(instruction, next));
            case FlowControl.CALL, FlowControl.INDIRECT_CALL -> open.addLast(next);
            case FlowControl.UNCONDITIONAL_BRANCH -> open.addFirst(state.at(instruction.getNearBranchTarget()));
            case FlowControl.CONDITIONAL_BRANCH -> {
                open.addFirst(state.at(instruction.getNearBranchTarget()));
                open.addFirst(next);
            }
            case FlowControl.INDIRECT_BRANCH -> atTables.add(state);
            default -> {}
        }
    }

    private static State after(Instruction instruction, State state) {
        int target = instruction.getOp0Kind() == OpKind.REGISTER ? instruction.getOp0Register() : Register.NONE;
        int source = instruction.getOp1Kind() == OpKind.REGISTER ? instruction.getOp1Register() : Register.NONE;
        int mnemonic = instruction.getMnemonic();
        if (mnemonic == Mnemonic.PUSH || mnemonic == Mnemonic.POP) {
            return afterTransfer(state, PRESERVED.getOrDefault(target, UNKNOWN), mnemonic == Mnemonic.PUSH);
        } else if (mnemonic == Mnemonic.MOV && target == Register.RBP && source == Register.RSP) {
            return new State(state.at, state.depth, state.depth, state.probed, state.saved);
        } else if (mnemonic == Mnemonic.MOV
                && target == Register.EAX
                && instruction.getOp1Kind() == OpKind.IMMEDIATE32) {
            return new State(state.at, state.depth, state.framed, instruction.getImmediate32(), state.saved);
        } else if (mnemonic != Mnemonic.LEAVE && (target != Register.RSP || mnemonic == Mnemonic.CMP)) {
            return state;
        }
        boolean isConstant =
                instruction.getOp1Kind() == OpKind.IMMEDIATE8TO64 || instruction.getOp1Kind() == OpKind.IMMEDIATE32TO64;
        if (isConstant && (mnemonic == Mnemonic.SUB || mnemonic == Mnemonic.ADD) && !isProbeLoop(instruction)) {
            return state.deeper(instruction.getImmediate(1) * (mnemonic == Mnemonic.SUB ? 1 : -1));
        } else if (mnemonic == Mnemonic.SUB && source == Register.RAX && state.framed == UNKNOWN && state.probed > 0) {
            return state.deeper(state.probed);
        }
        return new State(state.at, UNKNOWN, mnemonic == Mnemonic.LEAVE ? UNKNOWN : state.framed, 0, state.saved);
    }

    /** A step of one page may be repeated in a loop, whose count is not followed. */
    private static boolean isProbeLoop(Instruction instruction) {
        return instruction.getImmediate(1) == Kernel.PAGE_BYTES;
    }

    /** Only a register's first push saves the caller's value. */
    private static State afterTransfer(State state, int register, boolean isPush) {
        State moved = state.deeper(isPush ? Long.BYTES : -Long.BYTES);
        Map<Integer, Long> saved = new HashMap<>(state.saved);
        if (!isPush) {
            saved.remove(register, -state.depth);
        } else if (register != UNKNOWN && moved.depth != UNKNOWN) {
            saved.putIfAbsent(register, -moved.depth);
        }
        long framed = !isPush && register == FrameRule.RBP ? UNKNOWN : state.framed;
        return new State(state.at, moved.depth, framed, state.probed, saved);
    }
}
