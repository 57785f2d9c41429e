package dev.forensics.linux.elf;

import java.util.Optional;

/** The record in which Go's linker tells the runtime where its tables are. It is read from the file, with no symbol. */
public final class GoModule {
    private final GoFunctions functions;
    private final long address;

    private GoModule(GoFunctions functions, long address) {
        this.functions = functions;
        this.address = address;
    }

    public static Optional<GoModule> of(ElfImage elf) {
        return GoFunctions.read(new Headers(new Bytes(elf.bytes()))) instanceof GoFunctions functions
                ? Optional.of(new GoModule(functions, functions.findModule())).filter(module -> module.address != 0)
                : Optional.empty();
    }

    /** A number or a link-time address, so many bytes into the record. */
    public long word(int offset) {
        return functions.pointerAt(address + offset);
    }
}
