package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.x86.code.DeadPadding.Slot;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * Plans how a {@code syscall} instruction becomes a jump to the agent.
 *
 * <p>The instruction has two bytes and a jump needs five. Overwriting a neighbour too would break any thread or branch
 * that arrives there, so a rewrite replaces exactly one live instruction, in one of two ways:
 *
 * <ul>
 *   <li><b>Through padding.</b> The syscall becomes a short jump to {@link DeadPadding}, which holds the long jump.
 *       A scrap of padding can hold a second short jump, to double the reach.
 *   <li><b>From the lead-in.</b> A long instruction shortly before becomes the jump, and the trampoline repeats the
 *       instructions from there. Whoever arrives after it still meets the real syscall, and takes the slow path.
 * </ul>
 *
 * The agent is entered with the return address in rcx and with r11 overwritten, as {@code syscall} itself does it.
 */
public final class SyscallRewriter {
    private static final byte[] SYSCALL = {0x0F, 0x05};
    private static final byte[] MOVE_15_TO_EAX = {(byte) 0xB8, 15, 0, 0, 0};
    private static final byte[] MOVE_15_TO_RAX = {0x48, (byte) 0xC7, (byte) 0xC0, 15, 0, 0, 0};
    private static final byte[] ENDBR64 = {(byte) 0xF3, 0x0F, 0x1E, (byte) 0xFA};
    private static final int MAX_LEAD_IN = 7;
    private static final int PADDING_REACH = 256;

    /** No trampoline is longer than this. */
    public static final int MAX_TRAMPOLINE_BYTES = 128;

    private final FileCode file;
    private final Disassembler code;
    private final long site;
    private final long bias;
    private final CodeReader memory;
    private final long trampolineAddress;
    private final long agentEntry;

    private SyscallRewriter(
            ElfImage elf, long site, long siteAddress, CodeReader memory, long trampolineAddress, long agentEntry) {
        file = new FileCode(elf);
        code = file.disassembler;
        this.site = site;
        bias = siteAddress - site;
        this.memory = memory;
        this.trampolineAddress = trampolineAddress;
        this.agentEntry = agentEntry;
    }

    /** Empty if the site cannot be rewritten safely, was rewritten before, or is about 2 GiB from the trampoline. */
    public static Optional<Rewrite> plan(
            ElfImage elf,
            long siteFileOffset,
            long siteAddress,
            CodeReader memory,
            long trampolineAddress,
            long agentEntry) {
        if (elf.codeSegmentAt(siteFileOffset).isEmpty() || !CallRoute.isInReach(siteAddress, trampolineAddress)) {
            return Optional.empty();
        }
        return new SyscallRewriter(elf, siteFileOffset, siteAddress, memory, trampolineAddress, agentEntry).choose();
    }

    /** Whether the file itself shows that an instruction starts there. Otherwise only a process that trapped says so. */
    public static boolean isCertainSite(ElfImage elf, long siteFileOffset) {
        FunctionCode function = new FileCode(elf).functionAt(siteFileOffset);
        return function != null && function.instructionAround(siteFileOffset) == siteFileOffset;
    }

    private Optional<Rewrite> choose() {
        if (!fileHas(site, SYSCALL) || isSignalRestorer() || !isUnchanged(site, SYSCALL.length)) {
            return Optional.empty();
        }
        FunctionCode function = file.functionAt(site);
        if (function == null || function.instructionAround(site) < 0) {
            return throughPadding();
        }
        if (function.instructionAround(site) != site) {
            return Optional.empty();
        }
        List<Displaced> leadIn = leadIn(function);
        if (!leadIn.isEmpty() && isEntry(function, leadIn.get(0).instruction().getIP())) {
            return throughPadding();
        }
        // Padding is scarce and costs a jump more, but it catches every way to the syscall.
        boolean catchesAll = leadIn.size() == 1 && !function.branchesInto(site, site + 1);
        if (catchesAll && leadIn.get(0).instruction().getOp0Register() == Register.EAX) {
            return fromLeadIn(leadIn).or(this::throughPadding);
        }
        return throughPadding().or(() -> fromLeadIn(leadIn));
    }

    /** Tracers set uprobes there. Removing one puts the file's first byte back, which would garble a jump. */
    private boolean isEntry(FunctionCode function, long offset) {
        return offset == function.start()
                || (offset == function.start() + ENDBR64.length && fileHas(function.start(), ENDBR64));
    }

    /** Unwinders recognise a signal frame by these very bytes. */
    private boolean isSignalRestorer() {
        return fileHas(site - MOVE_15_TO_EAX.length, MOVE_15_TO_EAX)
                || fileHas(site - MOVE_15_TO_RAX.length, MOVE_15_TO_RAX);
    }

    private Optional<Rewrite> throughPadding() {
        List<Slot> free = new ArrayList<>();
        for (Slot slot : DeadPadding.slots(file, site - PADDING_REACH, site + PADDING_REACH)) {
            if (isUnchanged(slot.offset(), slot.length())) {
                free.add(slot);
            }
        }
        long direct = longJumpSlot(site, free);
        if (direct >= 0) {
            return byShortJumps(direct, List.of(shortJump(site, direct)));
        }
        for (Slot step : free) {
            long far = shortJumpReaches(site, step.offset()) ? longJumpSlot(step.offset(), free) : -1;
            if (far >= 0) {
                return byShortJumps(far, List.of(shortJump(step.offset(), far), shortJump(site, step.offset())));
            }
        }
        return Optional.empty();
    }

    /** A slot for a long jump that a short jump reaches from an offset, or -1. */
    private static long longJumpSlot(long from, List<Slot> slots) {
        for (Slot slot : slots) {
            if (slot.length() == Encodings.JUMP_BYTES && shortJumpReaches(from, slot.offset())) {
                return slot.offset();
            }
        }
        return -1;
    }

    private static boolean shortJumpReaches(long from, long to) {
        long distance = to - (from + Encodings.SHORT_JUMP_BYTES);
        return distance == (byte) distance;
    }

    private Patch shortJump(long from, long to) {
        byte[] jump = {(byte) 0xEB, (byte) (to - (from + Encodings.SHORT_JUMP_BYTES))};
        return new Patch(from, code.copy(from, jump.length), jump);
    }

    private Optional<Rewrite> byShortJumps(long jump, List<Patch> shortJumps) {
        return follow(new CallRoute(site, List.of(), jump, code.copy(jump, Encodings.JUMP_BYTES), shortJumps));
    }

    private Optional<Rewrite> follow(CallRoute route) {
        return route.follow(site + bias, memory, trampolineAddress, agentEntry);
    }

    private Optional<Rewrite> fromLeadIn(List<Displaced> leadIn) {
        if (leadIn.isEmpty()) {
            return Optional.empty();
        }
        long first = leadIn.get(0).instruction().getIP();
        byte[] upToReturn = code.copy(first, (int) (site - first) + SYSCALL.length);
        return follow(new CallRoute(site, leadIn, first, upToReturn, List.of()));
    }

    /** The instructions from the nearest one that has room for a jump up to the syscall, or none. */
    private List<Displaced> leadIn(FunctionCode function) {
        Deque<Displaced> run = new ArrayDeque<>();
        long at = function.instructionAround(site - 1);
        // A long conditional jump may be the one that is replaced, and then it ends the search.
        while (at >= 0
                && run.size() < MAX_LEAD_IN
                && (cannotFault(code.decode(at)) || code.decode(at).isJccNear())) {
            run.addFirst(code.displace(at, at));
            if (run.getFirst().length() >= Encodings.JUMP_BYTES) {
                return List.copyOf(run);
            }
            at = function.instructionAround(at - 1);
        }
        return List.of();
    }

    /** A fault inside a trampoline would show the program an address that it does not know. */
    private static boolean cannotFault(Instruction instruction) {
        return switch (instruction.getMnemonic()) {
            case Mnemonic.LEA -> true;
            case Mnemonic.MOV,
                    Mnemonic.MOVZX,
                    Mnemonic.MOVSX,
                    Mnemonic.MOVSXD,
                    Mnemonic.XOR,
                    Mnemonic.OR,
                    Mnemonic.AND,
                    Mnemonic.ADD,
                    Mnemonic.SUB -> writesGeneralRegister(instruction) && hasSafeSource(instruction);
            default -> instruction.getCode() == Code.NOPD;
        };
    }

    private static boolean writesGeneralRegister(Instruction instruction) {
        return instruction.getOp0Kind() == OpKind.REGISTER && Register.isGPR(instruction.getOp0Register());
    }

    private static boolean hasSafeSource(Instruction instruction) {
        if (instruction.getOp1Kind() != OpKind.MEMORY) {
            return true;
        }
        int base = instruction.getMemoryBase();
        return (base == Register.RSP || base == Register.RIP)
                && instruction.getMemoryIndex() == Register.NONE
                && !instruction.hasSegmentPrefix();
    }

    private boolean fileHas(long offset, byte[] expected) {
        return offset >= 0
                && offset + expected.length <= file.elf.bytes().limit()
                && Arrays.equals(code.copy(offset, expected.length), expected);
    }

    private boolean isUnchanged(long offset, int length) {
        return Arrays.equals(memory.read(offset + bias, length), code.copy(offset, length));
    }
}
