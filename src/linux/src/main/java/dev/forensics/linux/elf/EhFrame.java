package dev.forensics.linux.elf;

import dev.forensics.linux.elf.Headers.Part;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Function ranges from the unwind tables, which stripping leaves in place.
 *
 * <pre>
 * FDE: | length:4 | distance back to its CIE:4 | start | range | ...
 * CIE: | length:4 | 0:4 | version:1 | augmentation string | 3 numbers | augmentation data
 * </pre>
 *
 * The CIE's augmentation says how wide start and range are. {@code .eh_frame_hdr} indexes the FDEs by address.
 */
final class EhFrame {
    /** Version 1, then the encodings that every linker uses: pcrel sdata4, udata4, datarel sdata4. */
    private static final int INDEX_SIGNATURE = 0x3b031b01;

    private static final int ABSOLUTE = 0x00;
    private static final int PC_RELATIVE = 0x10;
    private static final int UNUSABLE = 0xFF;

    private final Headers headers;
    private final Bytes bytes;

    private EhFrame(Headers headers) {
        this.headers = headers;
        bytes = headers.bytes;
    }

    static FunctionTable read(Headers headers) {
        EhFrame frames = new EhFrame(headers);
        return frames.index().<FunctionTable>map(index -> index).orElseGet(() -> {
            SortedFunctions functions = new SortedFunctions(headers);
            frames.walk().forEach(fde -> functions.add(fde.start, fde.length));
            return functions.sort();
        });
    }

    /** For the instruction at a link-time address. */
    static Optional<FrameRule> ruleAt(Headers headers, long address) {
        EhFrame frames = new EhFrame(headers);
        return frames.index()
                .map(index -> IntStream.of(index.floor(address))
                        .filter(position -> position >= 0)
                        .mapToObj(index::fde))
                .orElseGet(frames::walk)
                .filter(fde -> address >= fde.start && address - fde.start < fde.length)
                .findFirst()
                .flatMap(fde -> FrameProgram.ruleAt(
                        headers.bytes, fde.offset, width(frames.encodingOf(fde.offset)), address - fde.start));
    }

    private record Fde(long offset, long start, long length) {}

    private Optional<Indexed> index() {
        return Optional.ofNullable(Headers.firstOfType(headers.programParts, Headers.PT_GNU_EH_FRAME))
                .filter(index -> bytes.s32(index.offset()) == INDEX_SIGNATURE
                        && 12 + bytes.u32(index.offset() + 8) * 8 <= index.size())
                .map(Indexed::new);
    }

    private Stream<Fde> walk() {
        Part section = headers.section(".eh_frame");
        if (section == null) {
            return Stream.empty();
        }
        return LongStream.iterate(
                        section.offset(), entry -> entry + 8 < section.end(), entry -> entry + 4 + bytes.u32(entry))
                .filter(entry -> encodingOf(entry) != UNUSABLE)
                .mapToObj(entry -> {
                    int encoding = encodingOf(entry);
                    long field = entry + 8;
                    long origin = (encoding & PC_RELATIVE) != 0 ? section.address() + field - section.offset() : 0;
                    return new Fde(entry, origin + value(field, encoding), value(field + width(encoding), encoding));
                });
    }

    private int encodingOf(long fde) {
        long distance = bytes.u32(fde + 4);
        long cie = fde + 4 - distance;
        if (bytes.u32(fde) == 0 || distance == 0 || !bytes.holds(cie, 12) || bytes.s32(cie + 4) != 0) {
            return UNUSABLE;
        }
        String augmentation = bytes.string(cie + 9, 8);
        // A signal frame's range starts a byte before its first instruction.
        if (augmentation.indexOf('S') >= 0) {
            return UNUSABLE;
        }
        if (!augmentation.startsWith("z")) {
            return augmentation.isEmpty() ? ABSOLUTE : UNUSABLE;
        }
        long at = cie + 10 + augmentation.length();
        for (int number = 0; number < 4; number++) { // two alignments, the return column, the data's length
            at = skipLeb128(at);
        }
        for (int i = 1; i < augmentation.length(); i++) {
            int encoding = bytes.u8(at);
            switch (augmentation.charAt(i)) {
                case 'R' -> {
                    return width(encoding) != 0 && (encoding & 0xE0) == 0 ? encoding : UNUSABLE;
                }
                case 'L' -> at++;
                case 'P' -> at = width(encoding) == 0 ? skipLeb128(at + 1) : at + 1 + width(encoding);
                default -> {
                    return UNUSABLE;
                }
            }
        }
        return ABSOLUTE;
    }

    private long skipLeb128(long start) {
        long at = start;
        while (at < start + 10 && bytes.u8(at) >= 0x80) {
            at++;
        }
        return at + 1;
    }

    private static int width(int encoding) {
        return switch (encoding & 0x07) {
            case 0, 4 -> 8;
            case 3 -> 4;
            default -> 0;
        };
    }

    private long value(long at, int encoding) {
        if (width(encoding) == 8) {
            return bytes.s64(at);
        }
        return (encoding & 0x08) != 0 ? bytes.s32(at) : bytes.u32(at);
    }

    /** Reads the index in place: pairs of a function's address and its FDE's, relative to the index. */
    private final class Indexed implements FunctionTable {
        private final Part index;

        Indexed(Part index) {
            this.index = index;
        }

        @Override
        public int count() {
            return bytes.s32(index.offset() + 8);
        }

        @Override
        public long start(int position) {
            return index.address() + bytes.s32(index.offset() + 12 + 8L * position);
        }

        @Override
        public long length(int position) {
            long fde = offsetOfFde(position);
            int encoding = fde < 0 ? UNUSABLE : encodingOf(fde);
            return encoding == UNUSABLE ? 0 : value(fde + 8 + width(encoding), encoding);
        }

        Fde fde(int position) {
            return new Fde(offsetOfFde(position), start(position), length(position));
        }

        private long offsetOfFde(int position) {
            return headers.offsetOf(index.address() + bytes.s32(index.offset() + 16 + 8L * position));
        }
    }
}
