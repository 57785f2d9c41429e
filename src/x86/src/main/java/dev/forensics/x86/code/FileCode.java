package dev.forensics.x86.code;

import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.FunctionRange;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The code of an ELF file, addressed by file offset. Each function is decoded once, when it is first needed. */
final class FileCode {
    final ElfImage elf;
    final Disassembler disassembler;
    private final Map<Long, FunctionCode> functions = new HashMap<>();

    FileCode(ElfImage elf) {
        this.elf = elf;
        disassembler = new Disassembler(elf.bytes());
    }

    @Nullable
    FunctionCode functionAt(long offset) {
        Optional<FunctionRange> range = elf.functionAt(offset);
        return range.isPresent() ? function(range.get()) : null;
    }

    FunctionCode function(FunctionRange range) {
        long key = range.start() << 32 | range.end();
        FunctionCode function = functions.get(key);
        if (function == null) {
            function = new FunctionCode(disassembler, range);
            functions.put(key, function);
        }
        return function;
    }
}
