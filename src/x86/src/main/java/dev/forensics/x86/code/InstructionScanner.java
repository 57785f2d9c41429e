package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Instruction;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.FunctionRange;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongPredicate;

/**
 * Finds the instructions in a file that read the outside world.
 *
 * <p>A search for their opcodes gives candidates, most of which are bytes of other instructions or of data tables.
 * Patching one of those would corrupt the service, while missing a true one costs only a replay. So a candidate counts
 * only if decoding from a known start proves it: its function's ({@link FunctionCode#confirms}), or where no function
 * covers it, one that {@link UncoveredCode} finds.
 */
public final class InstructionScanner {
    private static final int MAX_PREFIX_BYTES = 2;
    private static final int LEAD_IN_BYTES = 48;

    private final FileCode file;
    private final Disassembler code;
    private final TreeMap<Long, Patch> patches = new TreeMap<>();

    private InstructionScanner(ElfImage elf) {
        file = new FileCode(elf);
        code = file.disassembler;
    }

    /** The patches, in the order of their positions, which are file offsets. */
    public static List<Patch> scan(ElfImage elf) {
        List<Long> candidates = CodeSearch.outsideOpcodes(elf);
        return candidates.isEmpty() ? List.of() : new InstructionScanner(elf).confirm(candidates);
    }

    /** Loads the decoder's tables, the larger part of a first scan. Call it before a process has to wait for one. */
    public static void warmUp() {
        Disassembler code = new Disassembler(ByteBuffer.wrap(new byte[] {0x0F, 0x31}));
        code.isJunk(code.decode(0));
        OutsideInstruction.of(code.decode(0));
    }

    private List<Patch> confirm(List<Long> candidates) {
        List<Long> uncovered = new ArrayList<>();
        for (long opcode : candidates) {
            Optional<FunctionRange> range = file.elf.functionAt(opcode);
            if (range.isEmpty()) {
                if (UncoveredCode.mayBeCode(file, opcode)) {
                    uncovered.add(opcode);
                }
            } else if (opcode - range.get().start() <= LEAD_IN_BYTES || mayBeOpcode(opcode)) {
                patchIfConfirmed(opcode, file.function(range.get())::confirms);
            }
        }
        if (!uncovered.isEmpty()) {
            ControlFlow flow = UncoveredCode.near(file, uncovered);
            for (long opcode : uncovered) {
                patchIfConfirmed(opcode, flow::reaches);
            }
        }
        return List.copyOf(patches.values());
    }

    /**
     * Spares the decoding of most large functions. One of any 15 bytes in a row starts an instruction, so a true
     * candidate is met by decoding from one of them.
     */
    private boolean mayBeOpcode(long opcode) {
        long first = opcode - LEAD_IN_BYTES;
        long starts = (1L << Disassembler.MAX_INSTRUCTION_BYTES) - 1;
        for (int i = 0; i <= LEAD_IN_BYTES; i++) {
            if ((starts & 1L << i) != 0) {
                Instruction instruction = code.decode(first + i);
                if (instruction.isInvalid()) {
                    continue;
                }
                if (instruction.isJmpShort()) {
                    long target = instruction.getNearBranchTarget() - first; // perhaps over data
                    starts |= target > i && target <= LEAD_IN_BYTES ? 1L << target : 0;
                }
                if (instruction.getNextIP() > opcode
                        && OutsideInstruction.of(instruction).isPresent()) {
                    return true;
                }
                starts |= 1L << (i + instruction.getLength());
            }
        }
        return false;
    }

    private void patchIfConfirmed(long opcode, LongPredicate startsInstruction) {
        for (long start = opcode - MAX_PREFIX_BYTES; start <= opcode; start++) {
            Instruction instruction = code.decode(start);
            Optional<OutsideInstruction> kind = OutsideInstruction.of(instruction);
            if (kind.isPresent() && instruction.getNextIP() > opcode && startsInstruction.test(start)) {
                Optional<Patch> patch = kind.get().patch(start, code.copy(start, instruction.getLength()));
                if (patch.isPresent()) {
                    patches.put(start, patch.get());
                }
                return;
            }
        }
    }
}
