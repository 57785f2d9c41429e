package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.travel.ProgramState;
import dev.forensics.linux.glibc.LinkMap;
import java.util.List;
import java.util.Optional;

/** What the kernel and the dynamic linker have loaded, read from the program's memory, which may hold anything. */
public record LoadedProgram(ProgramState state, List<Long> auxiliaryVector) {
    public static final int AT_PHDR = 3;
    public static final int AT_BASE = 7;
    static final int PT_TLS = 7;

    private static final int AT_PHNUM = 5;
    private static final int PT_DYNAMIC = 2;
    private static final int PT_INTERP = 3;
    private static final int PT_PHDR = 6;
    private static final int HEADER_BYTES = 56;
    private static final int MOST_HEADERS = 256;
    private static final int DT_DEBUG = 21;
    private static final int DYNAMIC_ENTRY_BYTES = 16;
    private static final int LONGEST_DYNAMIC = 1 << 14;

    /** A program header, with its link-time address. */
    record Header(long address, long memoryBytes, long alignment) {}

    /** Zero if there is none. */
    public long auxiliary(int key) {
        for (int i = 0; i + 1 < auxiliaryVector.size(); i += 2) {
            if (auxiliaryVector.get(i) == key) {
                return auxiliaryVector.get(i + 1);
            }
        }
        return 0;
    }

    Optional<Header> header(int type) {
        for (long i = 0; i < Math.min(MOST_HEADERS, auxiliary(AT_PHNUM)); i++) {
            long at = auxiliary(AT_PHDR) + i * HEADER_BYTES;
            if ((int) state.readLong(at) == type) {
                return Optional.of(
                        new Header(state.readLong(at + 16), state.readLong(at + 40), state.readLong(at + 48)));
            }
        }
        return Optional.empty();
    }

    private long bias() {
        return header(PT_PHDR).map(own -> auxiliary(AT_PHDR) - own.address).orElse(0L);
    }

    /** The path by which the program names its dynamic linker. */
    public Optional<String> interpreter() {
        return header(PT_INTERP).map(name -> state.readPath(bias() + name.address));
    }

    /** The path by which the dynamic linker opened it. */
    public String nameOf(LinkMap object) {
        return state.readPath(state.readLong(object.nameAt()));
    }

    private long debugRecord() {
        return header(PT_DYNAMIC)
                .map(dynamic -> {
                    for (long at = 0; at < Math.min(LONGEST_DYNAMIC, dynamic.memoryBytes); at += DYNAMIC_ENTRY_BYTES) {
                        long entry = bias() + dynamic.address + at;
                        if (state.readLong(entry) == DT_DEBUG) {
                            return state.readLong(entry + Long.BYTES);
                        }
                    }
                    return 0L;
                })
                .orElse(0L);
    }

    /** The program's own comes first. Empty in a static program, and before the dynamic linker has started. */
    public List<LinkMap> linkMaps() {
        return LinkMap.all(debugRecord(), state::readLong);
    }
}
