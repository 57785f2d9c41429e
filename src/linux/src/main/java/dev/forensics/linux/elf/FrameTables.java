package dev.forensics.linux.elf;

import java.util.Optional;

/** What unwinding a stack needs of an ELF file. As with {@link ElfImage}, damage gives fewer answers. */
public final class FrameTables {
    private final Headers headers;

    public FrameTables(ElfImage elf) {
        headers = new Headers(new Bytes(elf.bytes()));
    }

    public Optional<FrameRule> ruleAt(long fileOffset) {
        return addressOf(fileOffset).flatMap(address -> EhFrame.ruleAt(headers, address));
    }

    public Optional<String> functionNameAt(long fileOffset) {
        return addressOf(fileOffset).flatMap(address -> Symbols.best(headers).functionNameAt(address));
    }

    private Optional<Long> addressOf(long fileOffset) {
        return Optional.ofNullable(headers.codeSegmentAt(fileOffset))
                .map(segment -> fileOffset - segment.fileOffset() + segment.address());
    }
}
