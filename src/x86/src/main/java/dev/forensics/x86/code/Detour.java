package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Instruction;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongFunction;

/**
 * Leads one instruction through a <i>pad</i>, which calls an entry of a {@link Script} and then runs a copy of the
 * instruction. The jump to it is punned as {@link ProbePlanner} describes, but pads are small and share pages, so a
 * function can have hundreds.
 *
 * @param pad where the patch leads, and where the tracer sends a thread if the patch is only a breakpoint
 * @param copy the address of the instruction's copy, at which it also faults
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Detour(Patch patch, long pad, byte[] code, long copy) {
    /** How much code from the instruction on a detour may depend on. */
    public static final int CONTEXT_BYTES = 24;

    public static final int PAD_BYTES = 128;
    /** In place of an entry: the pad only runs the instruction. */
    public static final long NO_ENTRY = 0;

    private static final int IGNORED_PREFIX = 0x2E;

    /** Finds room for pads. */
    public interface Room {
        /** Takes {@link #PAD_BYTES} that begin at {@code first} or later, and before {@code end}. */
        OptionalLong claimWithin(long first, long end);

        OptionalLong claimNear(long address);
    }

    /** How the instruction leaves for its pad. */
    public enum Way {
        JUMP,
        /** A jump whose first byte, as the top of another's distance, leads upwards. */
        PREFIXED_JUMP,
        BREAKPOINT
    }

    /**
     * An instruction that is to get a detour.
     *
     * @param code from the instruction on
     * @param length how many of those bytes may change
     * @param instruction what is to run. It differs from the code for a punned jump whose following bytes have changed.
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Origin(long pc, byte[] code, int length, long entry, byte[] instruction) {}

    /** False for a system call, whose place is recorded, and for what cannot run elsewhere. */
    public static boolean isPossible(byte[] code) {
        Displaced displaced = new Disassembler(ByteBuffer.wrap(code)).displace(0, 0);
        return displaced.isMovable() && !Encodings.isSystemCall(code, 0) && code[0] != Encodings.BREAKPOINT;
    }

    /** Whether the next instruction is always the one after this. */
    public static boolean isFollowed(byte[] code) {
        Instruction instruction = new Disassembler(ByteBuffer.wrap(code)).decode(0);
        return Disassembler.fallsThrough(instruction);
    }

    public static Optional<Detour> plan(Origin origin, Way way, ScriptMemory memory, Room room) {
        if (way == Way.BREAKPOINT) {
            return at(room.claimNear(origin.pc), origin, memory, pad -> Encodings.breakpoint());
        }
        Optional<Detour> detour = Optional.empty();
        for (int prefixes = way == Way.JUMP ? 0 : 1;
                detour.isEmpty() && prefixes < origin.length && prefixes + Encodings.JUMP_BYTES <= origin.code.length;
                prefixes++) {
            detour = jumping(origin, prefixes, memory, room);
        }
        return detour;
    }

    private static Optional<Detour> jumping(Origin origin, int prefixes, ScriptMemory memory, Room room) {
        int freeBits = Byte.SIZE * (origin.length - prefixes - 1);
        long next = origin.pc + prefixes + Encodings.JUMP_BYTES;
        OptionalLong place;
        if (freeBits >= Integer.SIZE) {
            place = room.claimNear(origin.pc);
        } else {
            long first = next
                    + (ByteBuffer.wrap(origin.code)
                                    .order(ByteOrder.LITTLE_ENDIAN)
                                    .getInt(prefixes + 1)
                            & -(1 << freeBits));
            place = room.claimWithin(first, first + (1L << freeBits));
        }
        return at(place, origin, memory, pad -> {
            byte[] lead = new byte[prefixes];
            Arrays.fill(lead, (byte) IGNORED_PREFIX);
            byte[] jump = new Assembler(origin.pc)
                    .append(lead)
                    .emit(0xE9)
                    .relative(pad)
                    .toBytes();
            return Arrays.copyOf(jump, Math.min(jump.length, origin.length));
        });
    }

    private static Optional<Detour> at(
            OptionalLong place, Origin origin, ScriptMemory memory, LongFunction<byte[]> wayThere) {
        Displaced displaced = new Disassembler(ByteBuffer.wrap(origin.instruction)).displace(0, origin.pc);
        long pad = place.orElse(0);
        if (place.isEmpty() || !displaced.canRunAt(pad) || !displaced.canRunAt(pad + PAD_BYTES)) {
            return Optional.empty();
        }
        Assembler out = new Assembler(pad);
        if (origin.entry != NO_ENTRY) {
            out.emit(0x48, 0xA3).int64(memory.savedAccumulator()).emit(0x48, 0x89, 0xE0); // save rax; mov rax, rsp
            out.moveImmediate(Registers.RSP, memory.stackTop()).emit(0x50); // push rax
            out.moveImmediate(Assembler.RAX, origin.entry).emit(0xFF, 0xD0, 0x5C); // call rax; pop rsp
            out.emit(0x48, 0xA1).int64(memory.savedAccumulator());
        }
        long copy = out.here();
        if (Disassembler.isCall(displaced.instruction())) {
            displaced.emitCall(out, pad + PAD_BYTES - Long.BYTES);
        } else {
            displaced.emit(out);
            out.jump(displaced.nextAddress());
        }
        byte[] way = wayThere.apply(pad);
        return Optional.of(new Detour(
                new Patch(origin.pc, Arrays.copyOf(origin.code, way.length), way), pad, out.toBytes(), copy));
    }

    public boolean isBreakpoint() {
        return patch.replacement()[0] == Encodings.BREAKPOINT;
    }
}
