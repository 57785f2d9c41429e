package dev.forensics.report.process;

import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.ElfIndex;
import dev.forensics.linux.elf.ElfSymbol;
import dev.forensics.linux.elf.FrameRule;
import dev.forensics.report.unwind.StackFrame;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** An ELF file where a process has mapped it. Addresses are the process's. It is the same object at every moment. */
public final class ElfModule {
    private final String path;
    private final ElfImage image;
    private final ElfIndex index;
    private final long bias;
    private final Map<Long, Optional<FrameRule>> rules = new HashMap<>();

    /** By pc, negated for a return address. */
    final Map<Long, List<StackFrame>> described = new HashMap<>();

    ElfModule(String path, ElfImage image, long bias) {
        this.path = path;
        this.image = image;
        this.index = new ElfIndex(image);
        this.bias = bias;
    }

    public String path() {
        return path;
    }

    /** Without its folder. */
    public String name() {
        return path.substring(path.lastIndexOf('/') + 1).replaceFirst(" \\(deleted\\)$", "");
    }

    /** How far it was moved from the addresses that it gives. */
    public long bias() {
        return bias;
    }

    public ElfImage image() {
        return image;
    }

    /** Of a function or a variable, exported or not. The first question reads all symbols of the file. */
    public Optional<Long> address(String name) {
        return symbol(name).map(ElfSymbol::address);
    }

    public Optional<ElfSymbol> symbol(String name) {
        return Optional.ofNullable(index.symbols().get(name)).map(symbol -> symbol.movedBy(bias));
    }

    public Stream<ElfSymbol> symbols() {
        return index.symbols().values().stream().map(symbol -> symbol.movedBy(bias));
    }

    public Optional<ElfSymbol> symbolAt(long address) {
        return index.symbolAt(address - bias).map(symbol -> symbol.movedBy(bias));
    }

    /** As the file has it, before relocation. */
    public Optional<ElfIndex.Section> section(String name) {
        return index.section(name).map(found -> new ElfIndex.Section(found.address() + bias, found.content()));
    }

    public Optional<String> buildId() {
        return index.buildId();
    }

    /** An entry of a linkage table has an expression for a rule, and leaves the stack alone once it is bound. */
    Optional<FrameRule> ruleAt(long address) {
        return rules.computeIfAbsent(
                address,
                unused -> index.ruleAt(address - bias)
                        .or(() -> section(".plt")
                                .filter(table -> Long.compareUnsigned(
                                                address - table.address(),
                                                table.content().limit())
                                        < 0)
                                .map(table -> FrameRule.ENTRY)));
    }
}
