package dev.forensics.x86.code;

import static dev.forensics.x86.code.Encodings.JUMP_BYTES;
import static dev.forensics.x86.code.Encodings.SHORT_JUMP_BYTES;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.x86.code.CodeSearch.Branch;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds alignment padding that never runs, and so can hold a jump. It follows a return or a jump, so nothing falls into
 * it, and no direct branch in the file lands in it. A switch table could lead to nops, so inside a function with an
 * indirect jump only int3 counts.
 *
 * <p>Padding is cut into slots from its start, so that two rewrites choose either the same bytes or separate ones.
 */
final class DeadPadding {
    private static final int LABEL_ALIGNMENT = 8;
    private static final int MAX_PADDING_BYTES = 128;

    /** Dead bytes: five for a long jump, or, at the end of a run of padding, two for a short one. */
    record Slot(long offset, int length) {}

    private record Run(long start, long end) {}

    /** A search reads the whole file, and every new process asks about the same few places in libc. */
    private static final Map<ElfImage, Map<Run, List<Slot>>> KNOWN = Collections.synchronizedMap(new WeakHashMap<>());

    private final FileCode file;
    private final List<Run> runs = new ArrayList<>();

    private DeadPadding(FileCode file) {
        this.file = file;
    }

    /** The slots that start between two file offsets, both included. */
    static List<Slot> slots(FileCode file, long first, long last) {
        return KNOWN.computeIfAbsent(file.elf, unused -> new ConcurrentHashMap<>())
                .computeIfAbsent(new Run(first, last), unused -> search(file, first, last));
    }

    private static List<Slot> search(FileCode file, long first, long last) {
        DeadPadding padding = new DeadPadding(file);
        long at = first - MAX_PADDING_BYTES;
        while (at <= last) {
            FunctionCode function = file.functionAt(at);
            if (function != null && function.isClean()) {
                padding.collect(function, at, last);
            }
            at = function == null ? at + 1 : function.end();
        }
        padding.dropBranchTargets();
        List<Slot> slots = new ArrayList<>();
        for (Run run : padding.runs) {
            for (long slot = run.start(); slot + SHORT_JUMP_BYTES <= run.end(); slot += JUMP_BYTES) {
                if (slot >= first && slot <= last) {
                    slots.add(new Slot(slot, slot + JUMP_BYTES <= run.end() ? JUMP_BYTES : SHORT_JUMP_BYTES));
                }
            }
        }
        return slots;
    }

    private void collect(FunctionCode function, long from, long last) {
        long at = function.instructionAround(from);
        while (at < function.end() && at < last) {
            Instruction instruction = file.disassembler.decode(at);
            if (instruction.isInvalid()) {
                return;
            }
            at = instruction.getNextIP();
            if (Disassembler.isJumpOrReturn(instruction)) {
                collectRun(function, at);
            }
        }
    }

    private void collectRun(FunctionCode function, long start) {
        boolean nopsAreDead = start == function.end() || !function.hasIndirectJump();
        long end = start;
        while (end - start < MAX_PADDING_BYTES && !leaves(function, end)) {
            Instruction filler = file.disassembler.decode(end);
            if (filler.getCode() != Code.INT3 && !(nopsAreDead && filler.getMnemonic() == Mnemonic.NOP)) {
                break;
            }
            end = filler.getNextIP();
        }
        if (end - start >= SHORT_JUMP_BYTES && end % LABEL_ALIGNMENT == 0) {
            runs.add(new Run(start, end));
        }
    }

    /** Whether an offset is past the function and the gap after it. The next function may well start with nops. */
    private boolean leaves(FunctionCode function, long offset) {
        return offset >= function.end()
                && (file.elf.codeSegmentAt(offset).isEmpty()
                        || file.elf.functionAt(offset).isPresent());
    }

    private void dropBranchTargets() {
        if (runs.isEmpty()) {
            return;
        }
        BitSet bytes = new BitSet();
        for (Run run : runs) {
            bytes.set((int) run.start(), (int) run.end());
        }
        List<Branch> branches = CodeSearch.nearBranchesTo(file.elf, bytes);
        branches.addAll(CodeSearch.shortBranchesTo(file.elf, bytes));
        for (Branch branch : branches) {
            if (mayBeReal(branch)) {
                dropRunAt(branch.target());
            }
        }
        for (long symbol : file.elf.unsizedFunctions()) {
            dropRunAt(symbol);
        }
    }

    private void dropRunAt(long offset) {
        runs.removeIf(run -> offset >= run.start() && offset < run.end());
    }

    private boolean mayBeReal(Branch branch) {
        FunctionCode function = file.functionAt(branch.source());
        long start = function == null ? -1 : function.instructionAround(branch.source());
        if (start < 0) {
            return true;
        }
        Instruction instruction = file.disassembler.decode(start);
        return instruction.isInvalid()
                || (Disassembler.hasTarget(instruction) && instruction.getNearBranchTarget() == branch.target());
    }
}
