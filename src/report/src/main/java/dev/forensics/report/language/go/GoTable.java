package dev.forensics.report.language.go;

import dev.forensics.linux.elf.GoModule;
import dev.forensics.report.process.ElfModule;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A binary's table of functions, read from its file. Addresses are the process's, and what the file lacks reads as zero.
 *
 * <pre>
 * header: | magic:8 | functions:8 | 16 | distances to: names:8 | units:8 | files:8 | value tables:8 | index:8 |
 * index:  for each function, and once more for the end | distance from the text:4 | distance to its record:4 |
 * </pre>
 */
final class GoTable {
    private static final int MODULE_TEXT = 176;
    private static final int MODULE_VARIABLES = 224;
    private static final int LONGEST_NAME = 4096;

    final ElfModule module;
    final GoVersion version;
    final long text;
    final long types;
    final long typesEnd;
    final long functionData;
    final long names;
    final long units;
    final long files;
    final long values;

    /** The variables that hold pointers and start as zero. */
    final long variables;

    final long variablesEnd;

    private final ByteBuffer file;
    private final long index;
    private final int count;
    private final long typeLinks;
    private final long typeLinkCount;
    private final Map<Integer, GoFunction> functions = new HashMap<>();
    private final Map<String, Optional<GoFunction>> byName = new HashMap<>();
    private final int wrapperKind;

    GoTable(ElfModule module, GoModule record, GoVersion version) {
        this.module = module;
        this.version = version;
        file = module.image().bytes();
        long bias = module.bias();
        long header = record.word(0) + bias;
        text = record.word(MODULE_TEXT) + bias;
        variables = record.word(MODULE_VARIABLES) + bias;
        variablesEnd = record.word(MODULE_VARIABLES + 8) + bias;
        types = record.word(version.typesAt()) + bias;
        typesEnd = record.word(version.typesAt() + 8) + bias;
        functionData = record.word(version.typesAt() + 24) + bias;
        typeLinks = record.word(version.typeLinksAt()) + bias;
        typeLinkCount = Math.min(record.word(version.typeLinksAt() + 8), file.limit() / Integer.BYTES);
        count = Math.min(s32(header + 8), file.limit() / Long.BYTES);
        names = header + s32(header + 32);
        units = header + s32(header + 40);
        files = header + s32(header + 48);
        values = header + s32(header + 56);
        index = header + s32(header + 64);
        // The kinds' numbers change with releases, but that of wrappers is always the last.
        wrapperKind = IntStream.range(0, count)
                .map(position -> u8(recordOf(position) + version.functionBytes() - 4))
                .max()
                .orElse(0);
    }

    boolean isWrapper(int kind) {
        return kind == wrapperKind;
    }

    Optional<GoFunction> functionAt(long address) {
        if (count <= 0 || address < entryOf(0) || address >= entryOf(count)) {
            return Optional.empty();
        }
        int low = 0;
        for (int high = count; high - low > 1; ) {
            int middle = (low + high) >>> 1;
            if (entryOf(middle) <= address) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return Optional.of(function(low)).filter(GoFunction::isGo);
    }

    /** The function itself, not the wrapper of the same name through which assembly calls it. */
    Optional<GoFunction> function(String name) {
        byte[] wanted = (name + "\0").getBytes(StandardCharsets.UTF_8);
        return byName.computeIfAbsent(
                name,
                unused -> IntStream.range(0, count)
                        .filter(position -> startsWith(names + s32(recordOf(position) + 4), wanted))
                        .mapToObj(this::function)
                        .filter(function -> !function.isWrapper())
                        .findFirst());
    }

    Stream<GoFunction> functions() {
        return IntStream.range(0, count).mapToObj(this::function).filter(GoFunction::isGo);
    }

    private boolean startsWith(long address, byte[] wanted) {
        int at = offsetOf(address, wanted.length);
        return at >= 0 && file.slice(at, wanted.length).equals(ByteBuffer.wrap(wanted));
    }

    private GoFunction function(int position) {
        return functions.computeIfAbsent(
                position, unused -> new GoFunction(this, recordOf(position), entryOf(position)));
    }

    private long entryOf(int position) {
        return text + s32(index + 8L * position);
    }

    private long recordOf(int position) {
        return index + s32(index + 8L * position + 4);
    }

    /** The addresses of the types that have no name of their own, which every pointer type is. */
    long[] linkedTypes() {
        return IntStream.range(0, (int) Math.max(0, typeLinkCount))
                .mapToLong(position -> types + s32(typeLinks + 4L * position))
                .toArray();
    }

    private int offsetOf(long address, int size) {
        long offset = module.image().fileOffsetOf(address - module.bias()).orElse(-1);
        return offset + size <= file.limit() ? (int) offset : -1;
    }

    int u8(long address) {
        int at = offsetOf(address, 1);
        return at < 0 ? 0 : file.get(at) & 0xFF;
    }

    int s32(long address) {
        int at = offsetOf(address, Integer.BYTES);
        return at < 0 ? 0 : file.getInt(at);
    }

    String string(long address) {
        int length = 0;
        while (length < LONGEST_NAME && u8(address + length) != 0) {
            length++;
        }
        return string(address, length);
    }

    /** One that follows its length. */
    String countedString(long address) {
        Numbers length = new Numbers(address);
        int count = Math.min(length.next(), LONGEST_NAME);
        return string(length.at, count);
    }

    private String string(long address, int length) {
        int at = length > 0 ? offsetOf(address, length) : -1;
        return at < 0
                ? ""
                : StandardCharsets.UTF_8.decode(file.slice(at, length)).toString();
    }

    /** Numbers of seven bits to a byte. */
    final class Numbers {
        private long at;

        Numbers(long at) {
            this.at = at;
        }

        int next() {
            int value = 0;
            for (int shift = 0; shift < Integer.SIZE; shift += 7) {
                int part = u8(at++);
                value |= (part & 0x7F) << shift;
                if (part < 0x80) {
                    break;
                }
            }
            return value;
        }
    }
}
