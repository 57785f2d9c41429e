package dev.forensics.x86.code;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.FunctionRange;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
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
    private static final int MOST_INSTRUCTIONS_BEFORE_CALL = 8;

    private final FileCode file;
    private final Disassembler code;
    private final TreeMap<Long, Patch> patches = new TreeMap<>();
    private final TreeSet<Long> doubts = new TreeSet<>();

    private InstructionScanner(ElfImage elf) {
        file = new FileCode(elf);
        code = file.disassembler;
    }

    /**
     * Both in the order of their positions, which are file offsets.
     *
     * @param doubts candidates in what looks like code, to which no way is known. Only running them can tell.
     *     Also those with a prefix that no trap can describe.
     */
    public record Findings(List<Patch> patches, List<Long> doubts) {
        public static final Findings NONE = new Findings(List.of(), List.of());
    }

    public static List<Patch> scan(ElfImage elf) {
        return examine(elf).patches;
    }

    public static Findings examine(ElfImage elf) {
        List<Long> candidates = CodeSearch.outsideOpcodes(elf);
        return candidates.isEmpty() ? Findings.NONE : new InstructionScanner(elf).confirm(candidates);
    }

    /** Loads the decoder's tables, the larger part of a first scan. Call it before a process has to wait for one. */
    public static void warmUp() {
        Disassembler code = new Disassembler(ByteBuffer.wrap(new byte[] {0x0F, 0x31}));
        code.isJunk(code.decode(0));
        OutsideInstruction.of(code.decode(0));
    }

    private Findings confirm(List<Long> candidates) {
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
                if (!flow.covers(opcode) && UncoveredCode.readsAsInstruction(file, opcode)) {
                    doubts.add(opcode);
                }
            }
        }
        return new Findings(List.copyOf(patches.values()), List.copyOf(doubts));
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
                if (patch.isPresent() && (kind.get() != OutsideInstruction.VSYSCALL || isOnlyCalled(instruction))) {
                    patches.put(start, patch.get());
                } else if (kind.get() != OutsideInstruction.VSYSCALL) {
                    doubts.add(opcode);
                }
                return;
            }
        }
    }

    /** Whether the next use of the loaded register is to go there. The agent gives it another value. */
    private boolean isOnlyCalled(Instruction load) {
        int register = load.getOp0Register();
        Instruction next = load;
        for (int i = 0; i < MOST_INSTRUCTIONS_BEFORE_CALL; i++) {
            next = code.decode(next.getNextIP());
            if (next.isCallNearIndirect() || next.isJmpNearIndirect()) {
                return next.getOp0Kind() == OpKind.REGISTER && next.getOp0Register() == register;
            }
            if (next.getFlowControl() != FlowControl.NEXT || uses(next, register)) {
                return false;
            }
        }
        return false;
    }

    private static boolean uses(Instruction instruction, int register) {
        for (UsedRegister used :
                new InstructionInfoFactory().getInfo(instruction).getUsedRegisters()) {
            if (Register.getFullRegister(used.getRegister()) == register) {
                return true;
            }
        }
        return false;
    }
}
