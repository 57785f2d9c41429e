package dev.forensics.x86.code;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * The way that {@link SyscallRewriter} has chosen from one call in a file to its trampoline. It holds file offsets, and
 * so serves every process that maps the file, with no more decoding.
 */
public final class CallRoute {
    private final long site;
    private final List<Displaced> leadIn;
    private final long jump;
    private final byte[] underJump;
    private final List<Patch> shortJumps;

    /** {@code underJump} is what the file has at the long jump: its padding, or the lead-in and the call. */
    CallRoute(long site, List<Displaced> leadIn, long jump, byte[] underJump, List<Patch> shortJumps) {
        this.site = site;
        this.leadIn = leadIn;
        this.jump = jump;
        this.underJump = underJump;
        this.shortJumps = shortJumps;
    }

    /** The file offset of the call. */
    public long site() {
        return site;
    }

    static boolean isInReach(long siteAddress, long trampolineAddress) {
        long distance = trampolineAddress - siteAddress;
        return Assembler.fitsInt(distance - 1024) && Assembler.fitsInt(distance + 1024);
    }

    /** Empty if the process has other bytes on the way than the file had, or the trampoline is out of reach. */
    public Optional<Rewrite> follow(long siteAddress, CodeReader memory, long trampolineAddress, long agentEntry) {
        long bias = siteAddress - site;
        if (!isInReach(siteAddress, trampolineAddress) || !holds(memory, jump + bias, underJump)) {
            return Optional.empty();
        }
        List<Patch> patches = new ArrayList<>();
        patches.add(
                Assembler.jumpPatch(jump + bias, Arrays.copyOf(underJump, Encodings.JUMP_BYTES), trampolineAddress));
        for (Patch shortJump : shortJumps) {
            if (!holds(memory, shortJump.position() + bias, shortJump.original())) {
                return Optional.empty();
            }
            patches.add(shortJump.shifted(bias));
        }
        Assembler out = new Assembler(trampolineAddress);
        for (Displaced inFile : leadIn) {
            Displaced instruction = inFile.shifted(bias);
            if (!instruction.canRunAt(out.here())) {
                return Optional.empty();
            }
            instruction.emit(out);
        }
        out.emit(0x48, 0x8D).memory(Assembler.RCX, siteAddress + Encodings.SYSTEM_CALL_BYTES); // lea
        return Optional.of(new Rewrite(out.jumpThroughR11(agentEntry).toBytes(), List.copyOf(patches), this));
    }

    private static boolean holds(CodeReader memory, long address, byte[] expected) {
        return Arrays.equals(memory.read(address, expected.length), expected);
    }
}
