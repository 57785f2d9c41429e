package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.FunctionRange;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds where a function stores a register into one field of a structure, as an interpreter does with its place. */
public final class PointerStores {
    private static final int MOST_PARTS = 64;

    /** {@code fileOffset} is the instruction's. The terms hold just before it. */
    public record Store(long fileOffset, Term structure, Term value) {}

    private PointerStores() {}

    /** Also in the parts that the function jumps to, where a compiler puts its rare paths. */
    public static List<Store> in(ElfImage image, FunctionRange function, long field) {
        Disassembler code = new Disassembler(image.bytes());
        List<Store> stores = new ArrayList<>();
        Set<FunctionRange> parts = new LinkedHashSet<>();
        scan(code, function, field, stores).stream()
                .flatMap(target -> image.functionAt(target).stream())
                .forEach(parts::add);
        parts.stream().limit(MOST_PARTS).forEach(part -> scan(code, part, field, stores));
        return stores;
    }

    /** Returns the targets of jumps that leave it. */
    private static List<Long> scan(Disassembler code, FunctionRange function, long field, List<Store> stores) {
        List<Long> targets = new ArrayList<>();
        Instruction instruction;
        for (long at = function.start();
                at < function.end() && !(instruction = code.decode(at)).isInvalid();
                at += instruction.getLength()) {
            int base = instruction.getMemoryBase();
            if (instruction.getCode() == Code.MOV_RM64_R64
                    && base >= Register.RAX
                    && base <= Register.R15
                    && base != Register.RSP
                    && instruction.getMemoryIndex() == Register.NONE
                    && instruction.getMemoryDisplacement64() == field) {
                stores.add(new Store(
                        at,
                        new Term.General(base - Register.RAX),
                        new Term.General(instruction.getOp1Register() - Register.RAX)));
            } else if (Disassembler.hasTarget(instruction) && !Disassembler.isCall(instruction)) {
                long target = instruction.getNearBranchTarget();
                if (target < function.start() || target >= function.end()) {
                    targets.add(target);
                }
            }
        }
        return targets;
    }
}
