package dev.forensics.linux.elf;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The symbols and sections of an ELF file, for many questions. Addresses are those of link time. */
public final class ElfIndex {
    private static final int NOTE_HEADER_BYTES = 16;
    private static final int LONGEST_BUILD_ID = 64;

    /** {@code content} is little-endian, and empty if the file holds none. */
    public record Section(long address, ByteBuffer content) {}

    private final Headers headers;
    private @Nullable Map<String, ElfSymbol> byName;
    private @Nullable NavigableMap<Long, ElfSymbol> byAddress;

    public ElfIndex(ElfImage elf) {
        headers = new Headers(new Bytes(elf.bytes()));
    }

    /** Of several with one name, the exported one. */
    public Map<String, ElfSymbol> symbols() {
        if (byName == null) {
            Map<String, ElfSymbol> all = new HashMap<>();
            for (Symbols table : List.of(Symbols.dynamic(headers), Symbols.best(headers))) {
                table.defined().forEach(symbol -> all.putIfAbsent(symbol.name(), symbol));
            }
            byName = Collections.unmodifiableMap(all);
        }
        return byName;
    }

    public Optional<ElfSymbol> symbolAt(long address) {
        if (byAddress == null) {
            NavigableMap<Long, ElfSymbol> all = new TreeMap<>();
            Symbols.best(headers).defined().stream()
                    .filter(symbol -> symbol.size() > 0)
                    .forEach(symbol -> all.putIfAbsent(symbol.address(), symbol));
            byAddress = all;
        }
        return Optional.ofNullable(byAddress.floorEntry(address))
                .map(Map.Entry::getValue)
                .filter(symbol -> symbol.contains(address));
    }

    public Optional<Section> section(String name) {
        return Optional.ofNullable(headers.section(name))
                .map(part -> new Section(
                        part.address(),
                        headers.bytes
                                .view()
                                .slice((int) part.offset(), (int) part.size())
                                .order(ByteOrder.LITTLE_ENDIAN)));
    }

    /** In hexadecimal. */
    public Optional<String> buildId() {
        return Optional.ofNullable(headers.section(".note.gnu.build-id"))
                .filter(note -> note.size() > NOTE_HEADER_BYTES && note.size() <= NOTE_HEADER_BYTES + LONGEST_BUILD_ID)
                .map(note ->
                        headers.bytes.copy(note.offset() + NOTE_HEADER_BYTES, (int) note.size() - NOTE_HEADER_BYTES))
                .map(HexFormat.of()::formatHex);
    }

    public Optional<FrameRule> ruleAt(long address) {
        return EhFrame.ruleAt(headers, address);
    }
}
