package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Code;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.elf.ElfImage;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Plans how the vDSO's entries become jumps to the agent, which is entered as a function with the system call's number
 * in eax. The agent still reads clocks through the vDSO's own code: each entry's first instructions are copied to the
 * trampoline, followed by a jump back.
 *
 * <p>A patch may cover several short instructions, so no thread may be stopped inside one when it is written.
 */
public final class VdsoRewriter {
    private static final String PREFIX = "__vdso_";
    private static final int GETRANDOM = 318;
    private static final int STUB_ALIGNMENT = 16;

    /** The system calls that the generated code makes itself, in place of the vDSO's work. */
    public static final List<Integer> CALLS_OF_TRAMPOLINES = List.of(GETRANDOM);

    private record Entry(String name, int syscallNumber) {}

    private static final List<Entry> ENTRIES = List.of(
            new Entry("clock_gettime", 228),
            new Entry("gettimeofday", 96),
            new Entry("time", 201),
            new Entry("getcpu", 309),
            new Entry("clock_getres", 229));

    private final FileCode file;
    private final Map<String, Long> functions;
    private final long vdsoAddress;
    private final Assembler out;
    private final List<Patch> patches = new ArrayList<>();
    private final Map<String, Long> originals = new HashMap<>();

    private VdsoRewriter(ElfImage vdso, long vdsoAddress, long trampolineAddress) {
        file = new FileCode(vdso);
        functions = vdso.dynamicFunctions();
        this.vdsoAddress = vdsoAddress;
        out = new Assembler(trampolineAddress);
    }

    /**
     * An image that is not ELF gives no patches.
     *
     * @throws IllegalArgumentException if a jump from the vDSO cannot reach the trampoline
     */
    public static VdsoRewrite plan(byte[] vdsoImage, long vdsoAddress, long trampolineAddress, long agentEntry) {
        long distance = trampolineAddress - vdsoAddress;
        if (!Assembler.fitsInt(distance + 4096) || !Assembler.fitsInt(distance - vdsoImage.length - 4096)) {
            throw new IllegalArgumentException("the trampoline must lie within 2 GiB of the vDSO");
        }
        Optional<ElfImage> vdso = ElfImage.parse(ByteBuffer.wrap(vdsoImage));
        return vdso.isEmpty()
                ? new VdsoRewrite(new byte[0], List.of(), Map.of())
                : new VdsoRewriter(vdso.get(), vdsoAddress, trampolineAddress).rewrite(agentEntry);
    }

    private VdsoRewrite rewrite(long agentEntry) {
        for (Entry entry : ENTRIES) {
            long offset = patchOffset(entry.name());
            if (offset >= 0) {
                redirect(offset);
                out.emit(0xB8).int32(entry.syscallNumber()).jumpThroughR11(agentEntry);
                copyOriginal(entry.name(), offset);
            }
        }
        long getrandom = patchOffset("getrandom");
        if (getrandom >= 0) {
            redirect(getrandom);
            emitGetrandom();
        }
        return new VdsoRewrite(out.toBytes(), List.copyOf(patches), Map.copyOf(originals));
    }

    /**
     * A program that asks how to set up the vDSO's generator, with a state length of -1, is told that there is none. One
     * that set it up before an attach would pass an error on to its caller, so it gets the system call.
     */
    private void emitGetrandom() {
        out.emit(0x49, 0x83, 0xF8, 0xFF, 0x74, 8); // cmp r8, -1; je past the ret
        out.emit(0xB8).int32(GETRANDOM).emit(0x0F, 0x05, 0xC3); // mov eax, GETRANDOM; syscall; ret
        out.moveImmediate(Assembler.RAX, -Errno.ENOSYS).emit(0xC3);
    }

    /** Where an entry's jump goes, which is after an endbr64, or -1 if the entry is absent or has no room. */
    private long patchOffset(String name) {
        Long entry = functions.get(PREFIX + name);
        if (entry == null) {
            return -1;
        }
        long offset = file.disassembler.decode(entry).getCode() == Code.ENDBR64 ? entry + 4 : entry;
        long end = offset + Encodings.JUMP_BYTES;
        for (long other : functions.values()) {
            if (other > entry && other < end) {
                return -1;
            }
        }
        return file.elf.codeSegmentAt(end - 1).isPresent() ? offset : -1;
    }

    private void redirect(long offset) {
        byte[] original = file.disassembler.copy(offset, Encodings.JUMP_BYTES);
        patches.add(Assembler.jumpPatch(
                vdsoAddress + offset, original, out.align(STUB_ALIGNMENT).here()));
    }

    private void copyOriginal(String name, long offset) {
        long end = offset + Encodings.JUMP_BYTES;
        FunctionCode function = file.functionAt(offset);
        if (function != null && function.branchesInto(offset, end)) {
            return;
        }
        long address = out.align(STUB_ALIGNMENT).here();
        Assembler copy = new Assembler(address);
        long at = offset;
        boolean fallsThrough = true;
        while (at < end && fallsThrough) {
            Displaced displaced = file.disassembler.displace(at, vdsoAddress + at);
            if (!displaced.isMovable()
                    || Disassembler.isCall(displaced.instruction())
                    || !displaced.canRunAt(copy.here())) {
                return;
            }
            displaced.emit(copy);
            at += displaced.length();
            fallsThrough = !Disassembler.isJumpOrReturn(displaced.instruction());
        }
        if (fallsThrough) {
            copy.jump(vdsoAddress + at);
        }
        out.append(copy.toBytes());
        originals.put(name, address);
    }
}
