package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.x86.code.Encodings;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The instructions that one call can run, and which may come just before which. It follows jumps out of the function, so
 * linkage stubs, tail calls and a function's cold part belong to it.
 */
final class FlowGraph {
    private static final int MOST_INSTRUCTIONS = 100_000;

    final long entry;
    private final StillThread thread;
    private final Map<Long, byte[]> pages = new HashMap<>();
    private final Map<Long, Instruction> instructions = new HashMap<>();
    private final Map<Long, List<Instruction>> predecessors = new HashMap<>();
    private final List<Instruction> computedJumps = new ArrayList<>();
    private final boolean isWhole;

    /** {@code function} is the one that the thread is in, which {@code entry} may only jump to. */
    FlowGraph(StillThread thread, long entry, ValueLocation.InMemory function) {
        this.thread = thread;
        this.entry = entry;
        descend(entry);
        // What no jump names is reached through a table, or by an exception.
        for (long at = function.address(); at < function.address() + function.size() && hasRoom(); ) {
            Instruction instruction = instructions.containsKey(at) ? instructions.get(at) : decode(at);
            if (!isPadding(instruction)) {
                descend(at);
            }
            at += Math.max(1, instruction.getLength());
        }
        isWhole = hasRoom();
    }

    private boolean hasRoom() {
        return instructions.size() < MOST_INSTRUCTIONS;
    }

    private static boolean isPadding(Instruction instruction) {
        return instruction.getMnemonic() == Mnemonic.NOP || instruction.getMnemonic() == Mnemonic.INT3;
    }

    private Instruction decode(long address) {
        long start = address & -Kernel.PAGE_BYTES;
        byte[] page = pages.computeIfAbsent(
                start, unused -> thread.read(start, Kernel.PAGE_BYTES + Encodings.LONGEST_INSTRUCTION));
        int offset = (int) Math.min(address - start, page.length);
        Decoder decoder = new Decoder(64, new ByteArrayCodeReader(page, offset, page.length - offset));
        decoder.setIP(address);
        return decoder.decode();
    }

    private void descend(long start) {
        Deque<Long> open = new ArrayDeque<>(List.of(start));
        while (!open.isEmpty() && hasRoom()) {
            long address = open.pop();
            if (!instructions.containsKey(address)) {
                Instruction instruction = decode(address);
                instructions.put(address, instruction);
                for (long next : successors(instruction)) {
                    predecessors
                            .computeIfAbsent(next, unused -> new ArrayList<>())
                            .add(instruction);
                    open.push(next);
                }
            }
        }
    }

    private List<Long> successors(Instruction instruction) {
        long next = instruction.getNextIP();
        return switch (instruction.getFlowControl()) {
            case FlowControl.CONDITIONAL_BRANCH -> List.of(next, instruction.getNearBranchTarget());
            case FlowControl.UNCONDITIONAL_BRANCH -> List.of(instruction.getNearBranchTarget());
            case FlowControl.INDIRECT_BRANCH -> targetOfIndirect(instruction);
            // A call that ends its function does not return.
            case FlowControl.CALL, FlowControl.INDIRECT_CALL ->
                thread.functionAround(instruction.getIP())
                                .filter(function -> next == function.address() + function.size())
                                .isPresent()
                        ? List.of()
                        : List.of(next);
            case FlowControl.RETURN, FlowControl.EXCEPTION, FlowControl.INTERRUPT -> List.of();
            default -> List.of(next);
        };
    }

    private List<Long> targetOfIndirect(Instruction jump) {
        byte[] slot = jump.isIPRelativeMemoryOperand()
                ? thread.read(jump.getMemoryDisplacement64(), Long.BYTES)
                : new byte[0];
        if (slot.length < Long.BYTES) {
            computedJumps.add(jump);
            return List.of();
        }
        return List.of(ProcessMemory.littleEndian(Long.BYTES).put(slot).getLong(0));
    }

    /** Empty where that is not known. The call that leads to the entry is not among them. */
    List<Instruction> before(long address) {
        if (!isWhole || !instructions.containsKey(address)) {
            return List.of();
        }
        return predecessors.getOrDefault(address, address == entry ? List.of() : computedJumps);
    }

    /** The call that returns to an address. */
    static Optional<Instruction> callBefore(StillThread thread, long returnAddress) {
        return thread.functionAround(returnAddress - 1)
                .flatMap(function -> new FlowGraph(thread, function.address(), function)
                        .instructions.values().stream()
                                .filter(call ->
                                        call.getNextIP() == returnAddress && call.getMnemonic() == Mnemonic.CALL)
                                .findFirst());
    }

    /** Whether the code makes a pointer into its frame or indexes it, without which nothing else can write there. */
    boolean exposesFrame() {
        boolean hasFramePointer = instructions.values().stream()
                .anyMatch(move -> isCopyOf(Register.RSP, move) && move.getOp0Register() == Register.RBP);
        return instructions.values().stream().anyMatch(instruction -> {
            int base = instruction.getMemoryBase();
            boolean isInFrame = base == Register.RSP || (base == Register.RBP && hasFramePointer);
            return isInFrame
                    ? instruction.getMnemonic() == Mnemonic.LEA || instruction.getMemoryIndex() != Register.NONE
                    : isCopyOf(Register.RSP, instruction) && instruction.getOp0Register() != Register.RBP;
        });
    }

    private static boolean isCopyOf(int register, Instruction instruction) {
        return instruction.getMnemonic() == Mnemonic.MOV
                && instruction.getOp1Kind() == OpKind.REGISTER
                && instruction.getOp1Register() == register;
    }
}
