package dev.forensics.debug.corefile;

import dev.forensics.linux.SafeText;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.formats.CoreRegisters;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Writes an ELF core as Linux does: one note segment with the threads, and a load segment for each piece of memory.
 *
 * <pre>
 * | ELF header | program headers | section header with their count | notes | padding | pages ... |
 * </pre>
 *
 * @param threads the first is the one that a debugger selects
 * @param signal shown as the reason of the dump, or zero
 */
public record CoreFile(
        int pid,
        List<String> command,
        int signal,
        List<ThreadImage> threads,
        List<Mapping> mappings,
        List<Long> auxiliaryVector,
        CoreRegisters registerNotes) {
    private static final int HEADER_BYTES = 64;
    private static final int SEGMENT_BYTES = 56;
    private static final int MANY_SEGMENTS = 0xffff;
    private static final int PIECE_BYTES = 1 << 20;
    private static final int PAGE = Kernel.PAGE_BYTES;
    private static final byte[] ZEROS = new byte[PAGE];
    private static final int PT_LOAD = 1;
    private static final int PT_NOTE = 4;

    private static final int NT_PRPSINFO = 3;
    private static final int NT_AUXV = 6;

    private static final int NT_FILE = 0x46494c45;

    /** Where a core's content comes from. */
    public interface Memory {
        byte[] read(long address, int length);

        /** All the rest of the mapping is known to be zero. */
        default RangeSet populated(Mapping mapping) {
            return RangeSet.of(mapping.start(), mapping.end());
        }
    }

    /** Pages of zeros become holes in the file. */
    public void write(FileChannel out, Memory memory) throws IOException {
        byte[] notes = notes();
        int count = mappings.size() + 1;
        int sectionAt = HEADER_BYTES + count * SEGMENT_BYTES;
        int notesAt = sectionAt + HEADER_BYTES;
        ByteBuffer head = ProcessMemory.littleEndian((notesAt + notes.length + PAGE - 1) / PAGE * PAGE);
        boolean hasMany = count >= MANY_SEGMENTS;
        head.put(new byte[] {0x7f, 'E', 'L', 'F', 2, 1, 1}).position(16);
        head.putShort((short) 4)
                .putShort(CoreRegisters.MACHINE)
                .putInt(1)
                .putLong(0)
                .putLong(HEADER_BYTES)
                .putLong(hasMany ? sectionAt : 0);
        head.putInt(0)
                .putShort((short) HEADER_BYTES)
                .putShort((short) SEGMENT_BYTES)
                .putShort((short) Math.min(count, MANY_SEGMENTS));
        head.putShort((short) HEADER_BYTES).putShort((short) (hasMany ? 1 : 0)).putShort((short) 0);
        head.putInt(PT_NOTE)
                .putInt(0)
                .putLong(notesAt)
                .putLong(0)
                .putLong(0)
                .putLong(notes.length)
                .putLong(0)
                .putLong(4);
        long offset = head.capacity();
        for (Mapping mapping : mappings) {
            boolean isStored = mapping.protection() != 0 && mapping.kind() != Mapping.Kind.KERNEL_DATA;
            // ELF numbers read, write and execute the other way round.
            head.putInt(PT_LOAD)
                    .putInt(Integer.reverse(mapping.protection()) >>> 29)
                    .putLong(offset)
                    .putLong(mapping.start())
                    .putLong(0);
            head.putLong(isStored ? mapping.length() : 0)
                    .putLong(mapping.length())
                    .putLong(PAGE);
            if (isStored) {
                copy(mapping, memory, out, offset);
                offset += mapping.length();
            }
        }
        head.putInt(sectionAt + 44, count).put(notesAt, notes);
        put(out, head.clear(), 0);
        if (out.size() < offset) {
            put(out, ByteBuffer.allocate(1), offset - 1);
        }
    }

    private static void copy(Mapping mapping, Memory memory, FileChannel out, long offset) throws IOException {
        RangeSet ranges = memory.populated(mapping);
        for (int range = 0; range < ranges.rangeCount(); range++) {
            for (long address = ranges.start(range); address < ranges.end(range); address += PIECE_BYTES) {
                byte[] piece = memory.read(address, (int) Math.min(PIECE_BYTES, ranges.end(range) - address));
                for (int at = 0; at + PAGE <= piece.length; at += PAGE) {
                    if (!Arrays.equals(piece, at, at + PAGE, ZEROS, 0, PAGE)) {
                        put(out, ByteBuffer.wrap(piece, at, PAGE), offset + address - mapping.start() + at);
                    }
                }
            }
        }
    }

    private static void put(FileChannel out, ByteBuffer bytes, long position) throws IOException {
        for (long at = position; bytes.hasRemaining(); ) {
            at += out.write(bytes, at);
        }
    }

    private byte[] notes() {
        ByteArrayOutputStream notes = new ByteArrayOutputStream();
        note(notes, "CORE", NT_PRPSINFO, processInfo());
        if (!auxiliaryVector.isEmpty()) {
            ByteBuffer vector = ProcessMemory.littleEndian((auxiliaryVector.size() + 2) * Long.BYTES);
            auxiliaryVector.forEach(vector::putLong);
            note(notes, "CORE", NT_AUXV, vector.array());
        }
        note(notes, "CORE", NT_FILE, mappedFiles());
        for (ThreadImage thread : threads) {
            registerNotes.write(
                    thread.tid(),
                    signal,
                    thread.registers(),
                    thread.vectors(),
                    (owner, type, content) -> note(notes, owner, type, content));
        }
        return notes.toByteArray();
    }

    private byte[] processInfo() {
        // A debugger prints these as they are.
        byte[] name =
                SafeText.escape(threads.isEmpty() ? "" : threads.get(0).name()).getBytes(StandardCharsets.US_ASCII);
        byte[] line = SafeText.escape(String.join(" ", command)).getBytes(StandardCharsets.US_ASCII);
        return ProcessMemory.littleEndian(136)
                .put(1, (byte) 'R')
                .putInt(24, pid)
                .put(40, name, 0, Math.min(name.length, 15))
                .put(56, line, 0, Math.min(line.length, 79))
                .array();
    }

    private byte[] mappedFiles() {
        List<Mapping> files = mappings.stream()
                .filter(mapping -> mapping.kind() == Mapping.Kind.FILE)
                .toList();
        byte[] names = files.stream()
                .map(file -> SafeText.escape(file.name()) + "\0")
                .collect(Collectors.joining())
                .getBytes(StandardCharsets.UTF_8);
        ByteBuffer note = ProcessMemory.littleEndian((2 + 3 * files.size()) * Long.BYTES + names.length)
                .putLong(files.size())
                .putLong(PAGE);
        files.forEach(file -> note.putLong(file.start()).putLong(file.end()).putLong(file.offset() / PAGE));
        return note.put(names).array();
    }

    private static void note(ByteArrayOutputStream notes, String owner, int type, byte[] content) {
        ByteBuffer note = ProcessMemory.littleEndian(20 + (content.length + 3) / 4 * 4);
        note.putInt(owner.length() + 1)
                .putInt(content.length)
                .putInt(type)
                .put(owner.getBytes(StandardCharsets.US_ASCII));
        notes.writeBytes(note.put(20, content).array());
    }
}
