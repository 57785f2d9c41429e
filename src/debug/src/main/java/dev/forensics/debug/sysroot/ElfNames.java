package dev.forensics.debug.sysroot;

import com.github.luben.zstd.ZstdInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * Replaces the control characters in the symbol, section and source names of a copied ELF file with question marks. gdb
 * prints those names as they are, amid escape sequences of its own, so its output cannot be filtered instead.
 */
public final class ElfNames {
    private static final int HEADER_BYTES = 64;
    private static final int MOST_SECTIONS = 1 << 20;
    private static final int SHT_STRTAB = 3;
    private static final int SHT_NOBITS = 8;
    private static final long SHF_COMPRESSED = 0x800;
    private static final int ZLIB = 1;
    private static final int ZSTD = 2;
    private static final int LARGEST_INFLATED = 1 << 30;

    private final FileChannel file;
    private final List<Section> sections = new ArrayList<>();

    /** A view of a section's header. Sections that are compressed in the old way begin with .zdebug. */
    private record Section(String name, ByteBuffer header) {
        boolean isDebug(String... kinds) {
            return Stream.of(kinds).anyMatch(kind -> name.matches("\\.z?debug_" + kind + "(\\.dwo)?"));
        }

        /** Zero unless it is compressed. */
        int compressionHeaderBytes() {
            return (header.getLong(8) & SHF_COMPRESSED) != 0 ? 24 : name.startsWith(".zdebug") ? 12 : 0;
        }

        void empty() {
            header.putLong(8, 0).putLong(32, 0);
        }
    }

    private ElfNames(FileChannel file) {
        this.file = file;
    }

    /** A section that cannot be followed is emptied, so gdb does without it. */
    public static void clean(Path copy) throws IOException {
        try (FileChannel file = FileChannel.open(copy, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ElfNames names = new ElfNames(file);
            if (file.size() >= HEADER_BYTES) {
                names.readSections();
            }
            for (Section section : names.sections) {
                try {
                    names.clean(section);
                } catch (IllegalArgumentException | IndexOutOfBoundsException | BufferUnderflowException damaged) {
                    section.empty();
                }
            }
        }
    }

    private ByteBuffer map(long offset, long size) throws IOException {
        Objects.checkFromIndexSize(offset, size, file.size());
        return file.map(FileChannel.MapMode.READ_WRITE, offset, size).order(ByteOrder.LITTLE_ENDIAN);
    }

    private void readSections() throws IOException {
        ByteBuffer elf = map(0, HEADER_BYTES);
        long start = elf.getLong(40);
        // Only x86-64 files are laid out like this, and gdb takes no symbols from others.
        if (start == 0 || elf.getShort(4) != 0x0102) {
            return;
        }
        try {
            // With very many sections, the first one's header has their count and the index of their names.
            ByteBuffer first = map(start, HEADER_BYTES);
            int count = elf.getShort(60) != 0
                    ? elf.getChar(60)
                    : (int) Objects.checkIndex(first.getLong(32), MOST_SECTIONS);
            ByteBuffer table = map(start, (long) count * HEADER_BYTES);
            int at = HEADER_BYTES * (elf.getShort(62) == -1 ? first.getInt(40) : elf.getChar(62));
            ByteBuffer names = map(table.getLong(at + 24), table.getLong(at + 32));
            for (int index = 0; index < count; index++) {
                ByteBuffer header =
                        table.slice(index * HEADER_BYTES, HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
                ByteBuffer name = names.position(header.getInt(0)).slice();
                String text = StandardCharsets.ISO_8859_1
                        .decode(name.limit(Math.min(name.limit(), HEADER_BYTES)))
                        .toString();
                sections.add(new Section(text.split("\0", 2)[0], header));
            }
        } catch (IllegalArgumentException | IndexOutOfBoundsException damaged) {
            sections.clear();
            elf.putLong(40, 0).putInt(60, 0);
        }
    }

    private void clean(Section section) throws IOException {
        if (section.header.getInt(4) == SHT_NOBITS) {
            return;
        }
        if (section.header.getInt(4) == SHT_STRTAB || section.isDebug("str", "line_str")) {
            edit(section, ElfStrings::cleanAll);
        } else if (section.name.matches("\\.gnu_debug(alt)?link")) {
            edit(section, ElfStrings::cleanNext);
        } else if (section.isDebug("line")) {
            edit(section, DwarfNames::cleanLineTables);
        } else if (section.isDebug("info", "types")) {
            ByteBuffer abbreviations = contentOf(sections.stream()
                    .filter(other -> other.isDebug("abbrev"))
                    .findFirst()
                    .orElseThrow(IllegalArgumentException::new));
            edit(section, content -> DwarfNames.cleanEntries(content, abbreviations, section.isDebug("types")));
        }
    }

    private ByteBuffer storedBytesOf(Section section) throws IOException {
        return map(section.header.getLong(24), section.header.getLong(32));
    }

    private ByteBuffer contentOf(Section section) throws IOException {
        ByteBuffer stored = storedBytesOf(section);
        if (section.compressionHeaderBytes() == 0) {
            return stored;
        }
        byte[] packed =
                new byte[stored.position(section.compressionHeaderBytes()).remaining()];
        stored.get(packed);
        InputStream source = new ByteArrayInputStream(packed);
        try (InputStream input =
                stored.getInt(0) == ZSTD ? new ZstdInputStream(source) : new InflaterInputStream(source)) {
            byte[] content = input.readNBytes(LARGEST_INFLATED);
            Objects.checkIndex(content.length, LARGEST_INFLATED);
            return ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN);
        } catch (IOException damaged) {
            throw new IllegalArgumentException(damaged);
        }
    }

    /** A compressed section that changes is compressed again, at the end of the file. */
    private void edit(Section section, Consumer<ByteBuffer> cleaner) throws IOException {
        ByteBuffer content = contentOf(section);
        byte[] before = content.hasArray() ? content.array().clone() : null;
        cleaner.accept(content);
        if (before != null && !Arrays.equals(before, content.array())) {
            byte[] start = new byte[section.compressionHeaderBytes()];
            storedBytesOf(section).get(start);
            start[0] = start[0] == ZSTD ? ZLIB : start[0];
            long offset = file.size();
            OutputStream end = Channels.newOutputStream(file.position(offset));
            end.write(start);
            DeflaterOutputStream packer = new DeflaterOutputStream(end);
            packer.write(content.array());
            packer.finish();
            section.header.putLong(24, offset).putLong(32, file.size() - offset);
        }
    }
}
