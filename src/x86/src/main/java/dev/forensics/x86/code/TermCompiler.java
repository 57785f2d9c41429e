package dev.forensics.x86.code;

import static dev.forensics.x86.cpu.Registers.RAX;
import static dev.forensics.x86.cpu.Registers.RCX;
import static dev.forensics.x86.cpu.Registers.RDX;
import static dev.forensics.x86.cpu.Registers.RSP;

import java.util.Map;

/** Emits the code that leaves a {@link Term} in rax. It changes rcx, rdx and the flags too, and no other register. */
final class TermCompiler {
    static final int IF_ZERO = 0x84;
    static final int ALWAYS = 0xE9;

    /** No process has memory there, and a fault would cost a stop. */
    private static final int LOWEST_ADDRESS = 0x10000;
    /** How far below the top of the script's stack an entry has put the program's register. */
    private static final Map<Integer, Integer> SAVED = Map.of(RSP, 8, RCX, 32, RDX, 40);

    private final Assembler out;
    private final ScriptMemory memory;
    private final long failure;
    /** How many bytes have been pushed since the routine made its frame. */
    private int depth;

    TermCompiler(Assembler out, ScriptMemory memory, long failure) {
        this.out = out;
        this.memory = memory;
        this.failure = failure;
    }

    void compile(Term term) {
        if (term instanceof Term.Constant constant) {
            out.moveImmediate(RAX, constant.value());
        } else if (term instanceof Term.General general) {
            readGeneral(general.register());
        } else if (term instanceof Term.Vector vector) {
            out.emit(0xF3, 0x40 | (vector.register() >> 3) << 2, 0x0F, 0x7F); // movdqu
            out.memory(vector.register(), memory.vectorCopy());
            load(RAX, memory.vectorCopy() + (vector.isUpper() ? Long.BYTES : 0));
        } else if (term instanceof Term.Variable variable) {
            out.emit(0x48, 0x8B, 0x84, 0x24).int32(variable.offset() + depth);
        } else if (term instanceof Term.Load load) {
            int offset = compileAddress(load.address());
            switch (load.bytes()) {
                case 1 -> out.emit(0x0F, 0xB6, 0x80);
                case 2 -> out.emit(0x0F, 0xB7, 0x80);
                case 4 -> out.emit(0x8B, 0x80);
                default -> out.emit(0x48, 0x8B, 0x80);
            }
            out.int32(offset);
        } else if (term instanceof Term.Binary binary) {
            compilePair(binary.left(), binary.right());
            operate(binary.operator());
        } else if (term instanceof Term.Choice choice) {
            int toFalse = jumpUnless(choice.condition());
            compile(choice.ifTrue());
            int toEnd = jump(ALWAYS);
            out.landFar(toFalse);
            compile(choice.ifFalse());
            out.landFar(toEnd);
        } else if (term instanceof Term.Call call) {
            call.arguments().forEach(this::push);
            int bytes = Long.BYTES * call.arguments().size();
            out.emit(0xE8).relative(call.routine()).emit(0x48, 0x83, 0xC4, bytes); // add rsp
            depth -= bytes;
        }
    }

    private void readGeneral(int register) {
        if (register == RAX) {
            load(RAX, memory.savedAccumulator());
        } else if (SAVED.containsKey(register)) {
            load(RAX, memory.stackTop() - SAVED.get(register));
        } else {
            out.emit(0x48 | register >> 3, 0x8B, 0xC0 | (register & 7));
        }
    }

    /** Returns an offset that is left for the load to add. */
    private int compileAddress(Term address) {
        Term base = address;
        long offset = 0;
        if (address instanceof Term.Binary sum
                && sum.operator() == Term.Operator.ADD
                && sum.right() instanceof Term.Constant distance
                && Math.abs(distance.value()) < LOWEST_ADDRESS) {
            base = sum.left();
            offset = distance.value();
        }
        compile(base);
        requireAddress();
        return (int) offset;
    }

    void requireAddress() {
        out.emit(0x48, 0x3D).int32(LOWEST_ADDRESS).emit(0x0F, 0x8C).relative(failure); // cmp rax; jl
    }

    private void push(Term term) {
        compile(term);
        out.emit(0x50);
        depth += Long.BYTES;
    }

    /** Into rax and rcx. */
    void compilePair(Term first, Term second) {
        if (second instanceof Term.Constant constant) {
            compile(first);
            out.moveImmediate(RCX, constant.value());
        } else if (second instanceof Term.Variable variable) {
            compile(first);
            out.emit(0x48, 0x8B, 0x8C, 0x24).int32(variable.offset() + depth);
        } else {
            push(second);
            compile(first);
            out.emit(0x59);
            depth -= Long.BYTES;
        }
    }

    private void operate(Term.Operator operator) {
        switch (operator) {
            case ADD -> out.emit(0x48, 0x01, 0xC8);
            case SUBTRACT -> out.emit(0x48, 0x29, 0xC8);
            case MULTIPLY -> out.emit(0x48, 0x0F, 0xAF, 0xC1);
            case DIVIDE -> divide(true, false);
            case REMAINDER -> divide(true, true);
            case DIVIDE_UNSIGNED -> divide(false, false);
            case REMAINDER_UNSIGNED -> divide(false, true);
            case AND -> out.emit(0x48, 0x21, 0xC8);
            case OR -> out.emit(0x48, 0x09, 0xC8);
            case XOR -> out.emit(0x48, 0x31, 0xC8);
            case SHIFT_LEFT -> out.emit(0x48, 0xD3, 0xE0);
            case SHIFT_RIGHT -> out.emit(0x48, 0xD3, 0xE8);
            case SHIFT_RIGHT_SIGNED -> out.emit(0x48, 0xD3, 0xF8);
            case EQUAL -> compare(0x94);
            case UNEQUAL -> compare(0x95);
            case LESS -> compare(0x9C);
            case BELOW -> compare(0x92);
        }
    }

    private void divide(boolean isSigned, boolean wantsRemainder) {
        out.emit(0x48, 0x85, 0xC9, 0x0F, IF_ZERO).relative(failure);
        if (isSigned) {
            out.emit(0x48, 0x99, 0x48, 0xF7, 0xF9); // cqo; idiv rcx
        } else {
            out.emit(0x31, 0xD2, 0x48, 0xF7, 0xF1); // xor edx, edx; div rcx
        }
        if (wantsRemainder) {
            out.emit(0x48, 0x89, 0xD0);
        }
    }

    private void compare(int setOpcode) {
        out.emit(0x48, 0x39, 0xC8, 0x0F, setOpcode, 0xC0, 0x0F, 0xB6, 0xC0); // cmp; setcc al; movzx
    }

    int jumpUnless(Term condition) {
        compile(condition);
        out.emit(0x48, 0x85, 0xC0);
        return jump(IF_ZERO);
    }

    /** Its target is given later to {@link Assembler#landFar}. */
    int jump(int opcode) {
        return (opcode == ALWAYS ? out.emit(opcode) : out.emit(0x0F, opcode)).farDistance();
    }

    void load(int register, long address) {
        out.emit(0x48, 0x8B).memory(register, address);
    }

    void store(int register, long address) {
        out.emit(0x48, 0x89).memory(register, address);
    }
}
