package dev.forensics.linux.elf;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The program and section headers of an ELF file, without the entries that point outside it. */
final class Headers {
    static final int PT_DYNAMIC = 2;
    static final int PT_GNU_EH_FRAME = 0x6474e550;
    static final int SHT_SYMTAB = 2;
    static final int SHT_RELA = 4;
    static final int SHT_DYNSYM = 11;

    private static final int PT_LOAD = 1;
    private static final int PF_X = 1;
    private static final int SHT_NOBITS = 8;
    private static final int PROGRAM_HEADER_BYTES = 56;
    private static final int SECTION_HEADER_BYTES = 64;
    private static final int MAX_PROGRAM_HEADERS = 256;
    private static final int MAX_SECTION_NAME = 32;

    /** A part of the file that a header describes. Only sections have a name and a link. */
    record Part(int type, String name, long offset, long size, long address, long link) {
        long end() {
            return offset + size;
        }
    }

    final Bytes bytes;
    final List<LoadSegment> segments;
    final List<Part> programParts = new ArrayList<>();
    final List<Part> sections = new ArrayList<>();

    Headers(Bytes bytes) {
        this.bytes = bytes;
        segments = readProgramHeaders();
        readSectionHeaders();
    }

    static boolean describeX86Elf64(Bytes bytes) {
        return bytes.holds(0, 64)
                && bytes.s32(0) == 0x464c457f // \177ELF
                && bytes.u16(4) == 0x0102 // 64 bits, little-endian
                && bytes.u16(18) == 62 // EM_X86_64
                && bytes.u16(54) == PROGRAM_HEADER_BYTES
                && bytes.u16(56) <= MAX_PROGRAM_HEADERS
                && bytes.holds(bytes.s64(32), (long) bytes.u16(56) * PROGRAM_HEADER_BYTES);
    }

    long entryAddress() {
        return bytes.s64(24);
    }

    /** The file offset of a link-time address, or -1. */
    long offsetOf(long address) {
        for (LoadSegment segment : segments) {
            long distance = address - segment.address();
            if (distance >= 0 && distance < segment.fileSize()) {
                return segment.fileOffset() + distance;
            }
        }
        return -1;
    }

    @Nullable
    LoadSegment codeSegmentAt(long offset) {
        for (LoadSegment segment : segments) {
            if (segment.executable() && offset >= segment.fileOffset() && offset < segment.fileEnd()) {
                return segment;
            }
        }
        return null;
    }

    @Nullable
    Part section(String name) {
        for (Part section : sections) {
            if (section.name().equals(name)) {
                return section;
            }
        }
        return null;
    }

    static @Nullable Part firstOfType(List<Part> parts, int type) {
        for (Part part : parts) {
            if (part.type() == type) {
                return part;
            }
        }
        return null;
    }

    private List<LoadSegment> readProgramHeaders() {
        List<LoadSegment> loads = new ArrayList<>();
        for (long i = 0; i < bytes.u16(56); i++) {
            long at = bytes.s64(32) + i * PROGRAM_HEADER_BYTES;
            int flags = bytes.s32(at + 4);
            long offset = bytes.s64(at + 8);
            long address = bytes.s64(at + 16);
            long size = bytes.s64(at + 32);
            if (!bytes.holds(offset, size)) {
                continue;
            }
            if (bytes.s32(at) == PT_LOAD) {
                loads.add(new LoadSegment(offset, size, address, (flags & PF_X) != 0));
            } else {
                programParts.add(new Part(bytes.s32(at), "", offset, size, address, 0));
            }
        }
        return List.copyOf(loads);
    }

    private void readSectionHeaders() {
        long table = bytes.s64(40);
        long count = bytes.u16(60);
        if (bytes.u16(58) != SECTION_HEADER_BYTES || !bytes.holds(table, count * SECTION_HEADER_BYTES)) {
            return;
        }
        long names = bytes.s64(table + (long) bytes.u16(62) * SECTION_HEADER_BYTES + 24);
        for (long i = 0; i < count; i++) {
            long at = table + i * SECTION_HEADER_BYTES;
            int type = bytes.s32(at + 4);
            long offset = bytes.s64(at + 24);
            long size = bytes.s64(at + 32);
            // An unusable section stays in the list, empty, because links count positions.
            boolean usable = type != SHT_NOBITS && bytes.holds(offset, size);
            String name = bytes.string(names + bytes.u32(at), MAX_SECTION_NAME);
            sections.add(new Part(
                    type, name, usable ? offset : 0, usable ? size : 0, bytes.s64(at + 16), bytes.u32(at + 40)));
        }
    }
}
