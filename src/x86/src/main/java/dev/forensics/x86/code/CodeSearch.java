package dev.forensics.x86.code;

import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.LoadSegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * Searches a file's executable bytes without decoding them, which is a hundred times quicker. A hit is only a
 * candidate: it may lie inside another instruction, or in data.
 */
final class CodeSearch {
    /** Small, so that a cold JVM compiles the inner loops early. */
    private static final int CHUNK_BYTES = 4096;

    private static final int LOOKAHEAD_BYTES = 8;

    /** Of the 32-bit operand with which a {@code mov} loads an address in the vsyscall page. */
    private static final int VSYSCALL_HIGH_HALF = 0xFF60;

    private static final int MOVE_BYTES_BEFORE_HIGH_HALF = 4;

    /** What may be a direct branch, with the file offsets of its last opcode byte and of its target. */
    record Branch(long source, long target) {}

    private interface ChunkVisitor {
        void visit(byte[] chunk, int length, int fileOffset);
    }

    private CodeSearch() {}

    /** The file offsets of each byte that may start the opcode of an {@link OutsideInstruction}. */
    static List<Long> outsideOpcodes(ElfImage elf) {
        List<Long> hits = new ArrayList<>();
        int[] firstBytes = new int[256];
        Arrays.fill(firstBytes, Integer.MIN_VALUE);
        for (int opcode : new int[] {0x01, 0x03, 0x31, 0x33, 0xA2, 0xAE, 0xC7}) {
            firstBytes[opcode] = 0x0F;
        }
        firstBytes[VSYSCALL_HIGH_HALF >> 8] = VSYSCALL_HIGH_HALF & 0xFF;
        ByteBuffer bytes = elf.bytes();
        forEachChunk(elf, new ChunkVisitor() {
            @Override
            public void visit(byte[] chunk, int length, int fileOffset) {
                for (int i = 0; i < length; i++) {
                    // One rarely taken branch: 0F alone is too common to predict.
                    if (chunk[i] == firstBytes[chunk[i + 1] & 0xFF]) {
                        if (chunk[i] != 0x0F) {
                            int move = fileOffset + i - MOVE_BYTES_BEFORE_HIGH_HALF;
                            if (move >= 0 && bytes.get(move) == (byte) 0xC7) {
                                hits.add((long) move);
                            }
                        } else if (isOutside(chunk[i + 1] & 0xFF, chunk[i + 2] & 0xFF, chunk[i + 3])) {
                            hits.add((long) fileOffset + i);
                        }
                    }
                }
            }
        });
        return hits;
    }

    /** Each call, jump and conditional jump with a 32-bit distance that lands on one of some file offsets. */
    static List<Branch> nearBranchesTo(ElfImage elf, BitSet targets) {
        List<Branch> hits = new ArrayList<>();
        int lowest = targets.nextSetBit(0);
        int highest = targets.length() - 1;
        forEachChunk(elf, new ChunkVisitor() {
            private int previous;

            @Override
            public void visit(byte[] chunk, int length, int fileOffset) {
                int distance = (chunk[1] & 0xFF) << 8 | (chunk[2] & 0xFF) << 16 | chunk[3] << 24;
                for (int i = 0; i < length; i++) {
                    distance = distance >>> 8 | chunk[i + 4] << 24;
                    int target = fileOffset + i + Encodings.JUMP_BYTES + distance;
                    if (((target - lowest) | (highest - target)) >= 0
                            && isNearBranch(i == 0 ? previous : chunk[i - 1], chunk[i])
                            && target >= 0
                            && targets.get(target)) {
                        hits.add(new Branch((long) fileOffset + i, target));
                    }
                }
                previous = chunk[length - 1];
            }
        });
        return hits;
    }

    /** Each jump with an 8-bit distance that lands on one of some file offsets. */
    static List<Branch> shortBranchesTo(ElfImage elf, BitSet targets) {
        List<Branch> hits = new ArrayList<>();
        ByteBuffer bytes = elf.bytes();
        int end = (int) Math.min(bytes.limit() - 1, targets.length() + 128L);
        for (int at = Math.max(0, targets.nextSetBit(0) - 130); at < end; at++) {
            int opcode = bytes.get(at) & 0xFF;
            int target = at + 2 + bytes.get(at + 1);
            boolean isJump = (opcode & 0xF0) == 0x70 || (opcode & 0xFC) == 0xE0 || opcode == 0xEB;
            if (isJump && target >= 0 && targets.get(target)) {
                hits.add(new Branch(at, target));
            }
        }
        return hits;
    }

    private static boolean isNearBranch(int previous, int opcode) {
        return (opcode & 0xFE) == 0xE8 || (previous == 0x0F && (opcode & 0xF0) == 0x80);
    }

    private static boolean isOutside(int opcode, int modRm, byte next) {
        int extension = (modRm >> 3) & 7;
        boolean hasMemoryOperand = modRm < 0xC0;
        return switch (opcode) {
            // Most 0F 01 00 00 are the number 0x10f.
            case 0x01 ->
                hasMemoryOperand
                        ? extension <= 1 && (modRm | next) != 0
                        : modRm == 0xF9 || modRm == 0xD0 || modRm == 0xFD;
            case 0x03 -> !hasMemoryOperand;
            case 0xAE -> hasMemoryOperand ? extension == 4 || extension == 6 : extension == 1;
            case 0xC7 -> hasMemoryOperand ? extension == 4 : extension >= 6;
            default -> true;
        };
    }

    /** Visits each executable byte once, in the order of the file, even where segments overlap. */
    private static void forEachChunk(ElfImage elf, ChunkVisitor visitor) {
        ByteBuffer bytes = elf.bytes();
        byte[] chunk = new byte[CHUNK_BYTES + LOOKAHEAD_BYTES];
        long at = 0;
        while (at < bytes.limit()) {
            long next = bytes.limit();
            long end = at;
            for (LoadSegment segment : elf.segments()) {
                if (segment.executable() && segment.fileOffset() > at) {
                    next = Math.min(next, segment.fileOffset());
                } else if (segment.executable()) {
                    end = Math.max(end, segment.fileEnd());
                }
            }
            int length = (int) Math.min(CHUNK_BYTES, end - at);
            if (length > 0) {
                bytes.get((int) at, chunk, 0, (int) Math.min(length + LOOKAHEAD_BYTES, bytes.limit() - at));
                visitor.visit(chunk, length, (int) at);
            }
            at = length > 0 ? at + length : next;
        }
    }
}
