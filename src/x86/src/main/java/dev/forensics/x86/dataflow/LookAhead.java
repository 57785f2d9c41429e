package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.forensics.x86.code.CodeReader;
import dev.forensics.x86.code.Encodings;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Unwinds generated code that has no tables. It follows the code from any instruction, along both sides of each branch,
 * to a place at which the code's runtime knows the frame's shape. Calls are taken to return and to keep the stack.
 */
public final class LookAhead {
    private static final int MOST_INSTRUCTIONS = 4000;

    /** What the code is about to do. It goes on after the first two. */
    public enum Kind {
        /** The target is the return address. */
        CALL,
        /** Gives up the frame at the frame pointer. */
        LEAVE,
        /** The return address is the target, and no longer on the stack. */
        RETURN,
        JUMP_BY_REGISTER,
        JUMP_BY_POINTER,
        JUMP_BY_TABLE,
        /** It halts, or has been here before. */
        END
    }

    /** The state is that before the instruction at {@code pc}, and holds until the search goes on. */
    public record Landmark(Kind kind, long pc, long target, ForeseenState state) {}

    private record Branch(long pc, ForeseenState state) {}

    private final CodeReader code;
    private final Deque<Branch> branches = new ArrayDeque<>();
    private final Set<Long> visited = new HashSet<>();

    private LookAhead(CodeReader code) {
        this.code = code;
    }

    /** The first answer that a landmark gets. */
    public static <T> Optional<T> search(
            CodeReader code, long pc, ForeseenState state, Function<Landmark, Optional<T>> judge) {
        LookAhead search = new LookAhead(code);
        search.branches.add(new Branch(pc, state.copy()));
        while (!search.branches.isEmpty() && search.visited.size() < MOST_INSTRUCTIONS) {
            Optional<T> answer = search.step(search.branches.pop(), judge);
            if (answer.isPresent()) {
                return answer;
            }
        }
        return Optional.empty();
    }

    /** The address after the instruction at {@code pc}, if that is a call. */
    public static Optional<Long> returnAddressOf(CodeReader code, long pc) {
        return Optional.of(decode(code, pc))
                .filter(instruction -> instruction.getMnemonic() == Mnemonic.CALL)
                .map(Instruction::getNextIP);
    }

    private static Instruction decode(CodeReader code, long pc) {
        Decoder decoder = new Decoder(64, new ByteArrayCodeReader(code.read(pc, Encodings.LONGEST_INSTRUCTION)));
        decoder.setIP(pc);
        return decoder.decode();
    }

    private <T> Optional<T> step(Branch at, Function<Landmark, Optional<T>> judge) {
        ForeseenState state = at.state;
        Instruction instruction = decode(code, at.pc);
        long next = instruction.getNextIP();
        if (!visited.add(at.pc) || halts(instruction)) {
            return judge.apply(new Landmark(Kind.END, at.pc, 0, state));
        }
        Optional<T> answer = Optional.empty();
        switch (instruction.getFlowControl()) {
            case FlowControl.RETURN -> {
                return judge.apply(new Landmark(Kind.RETURN, at.pc, state.pop(), state));
            }
            case FlowControl.INDIRECT_BRANCH -> {
                return judge.apply(new Landmark(jumpKind(instruction), at.pc, state.operand(instruction, 0), state));
            }
            case FlowControl.UNCONDITIONAL_BRANCH -> next = instruction.getNearBranchTarget();
            case FlowControl.CONDITIONAL_BRANCH ->
                branches.addLast(new Branch(instruction.getNearBranchTarget(), state.copy()));
            case FlowControl.CALL, FlowControl.INDIRECT_CALL -> {
                if (instruction.getNearBranchTarget() == next) {
                    state.push(next);
                } else {
                    answer = judge.apply(new Landmark(Kind.CALL, at.pc, next, state));
                    state = state.copy();
                    state.passCall();
                }
            }
            default -> {
                if (instruction.getMnemonic() == Mnemonic.LEAVE) {
                    answer = judge.apply(new Landmark(Kind.LEAVE, at.pc, 0, state.copy()));
                }
                state.execute(instruction);
            }
        }
        branches.push(new Branch(next, state));
        return answer;
    }

    private static boolean halts(Instruction instruction) {
        return instruction.getCode() == Code.HLT
                || instruction.getFlowControl() == FlowControl.EXCEPTION
                || instruction.getFlowControl() == FlowControl.INTERRUPT;
    }

    private static Kind jumpKind(Instruction instruction) {
        if (instruction.getOp0Kind() == OpKind.REGISTER) {
            return Kind.JUMP_BY_REGISTER;
        }
        return instruction.getMemoryIndex() == Register.NONE ? Kind.JUMP_BY_POINTER : Kind.JUMP_BY_TABLE;
    }
}
