package dev.forensics.report.language.v8;

import dev.forensics.linux.elf.ElfSymbol;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.x86.code.CodeAhead;
import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * V8's own machine code: the interpreter, the stubs, and functions such as {@code Array.prototype.map}. A stripped build has
 * no symbols for it, so it is named from the tables that V8's exported getters lead to.
 */
final class Builtins {
    private static final String ISOLATE = "_ZN2v88internal7Isolate";
    private static final String NAME_OF_BUILTIN = "_ZN2v88internal8Builtins4nameENS0_7BuiltinE";
    private static final String BYTECODE_SIZES = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE";

    // A row of the names: the name, the kind, and for a bytecode's handler that bytecode.
    private static final int NAME_ROW = 24;
    private static final int NAME_ROW_KIND = 8;
    private static final int NAME_ROW_BYTECODE = 16;

    /** The table of places follows three hashes. */
    private static final int PLACES = 24;

    private static final int MOST_BUILTINS = 5000;
    private static final int LONGEST_NAME = 200;
    private static final int COMPARED_BYTES = 256;

    /** The bytecode is that which it executes, or negative. */
    record Builtin(String name, int length, int bytecode) {
        boolean isHandler() {
            return bytecode >= 0;
        }

        /** Whether the handlers return into it, so that the frame it calls from is an interpreted one. */
        boolean runsInterpreter() {
            return name.startsWith("InterpreterEntryTrampoline") || name.startsWith("InterpreterEnterAt");
        }
    }

    private final long start;
    private final int size;
    private final byte[] beginning;
    private final byte[] bytecodeSizes;
    private final NavigableMap<Long, Builtin> byOffset = new TreeMap<>();

    private Builtins(ProcessView view, ElfModule module, V8Layout layout, long start) {
        this.start = start;
        size = view.readInt(variable(view, module, ISOLATE + "27CurrentEmbeddedBlobCodeSizeEv"));
        beginning = view.read(start, COMPARED_BYTES);
        ElfSymbol sizes = module.symbol(BYTECODE_SIZES).orElseThrow(() -> missing(BYTECODE_SIZES));
        bytecodeSizes = view.read(sizes.address(), (int) sizes.size());

        long places = view.readLong(variable(view, module, ISOLATE + "23CurrentEmbeddedBlobDataEv")) + PLACES;
        long names = variable(view, module, NAME_OF_BUILTIN);
        int handlerKind = -1;
        // The handlers come last, and no count is exported.
        for (int number = 0; number < MOST_BUILTINS; number++) {
            long row = names + (long) number * NAME_ROW;
            long place = places + (long) number * layout.get("EmbeddedData.entry_size");
            String name = view.readText(view.readLong(row), LONGEST_NAME);
            int kind = view.readInt(row + NAME_ROW_KIND);
            if (name.equals("WideHandler")) {
                handlerKind = kind;
            } else if (handlerKind >= 0 && (kind != handlerKind || !name.endsWith("Handler"))) {
                break;
            }
            int bytecode = handlerKind >= 0 ? view.readUnsignedByte(row + NAME_ROW_BYTECODE) : -1;
            byOffset.put((long) view.readInt(place), new Builtin(name, view.readInt(place + Integer.BYTES), bytecode));
        }
    }

    /** Empty until V8 has started. */
    static Optional<Builtins> read(ProcessView view, ElfModule module, V8Layout layout) {
        long start = view.readLong(variable(view, module, ISOLATE + "23CurrentEmbeddedBlobCodeEv"));
        boolean isSet = start != 0
                && view.readInt(variable(view, module, ISOLATE + "27CurrentEmbeddedBlobCodeSizeEv")) != 0
                && view.readLong(variable(view, module, ISOLATE + "23CurrentEmbeddedBlobDataEv")) != 0;
        return isSet ? Optional.of(new Builtins(view, module, layout, start)) : Optional.empty();
    }

    private static long variable(ProcessView view, ElfModule module, String getter) {
        return new CodeAhead(view::read)
                .firstStaticAddress(module.address(getter).orElseThrow(() -> missing(getter)))
                .orElseThrow(() -> missing(getter));
    }

    private static IllegalStateException missing(String symbol) {
        return new IllegalStateException("this build of V8 lacks " + symbol);
    }

    /** V8 may run a copy of the builtins that is near its generated code, in a mapping of its own. */
    Optional<Builtin> at(ProcessView view, long address) {
        long base = start;
        if (address < start || address >= start + size) {
            base = view.mappingAt(address)
                    .filter(Mapping::isExecutable)
                    .map(Mapping::start)
                    .filter(copy -> Arrays.equals(view.read(copy, COMPARED_BYTES), beginning))
                    .orElse(start);
        }
        long offset = address - base;
        return Optional.ofNullable(byOffset.floorEntry(offset))
                .filter(entry -> offset - entry.getKey() < entry.getValue().length)
                .map(Map.Entry::getValue);
    }

    byte[] bytecodeSizes() {
        return bytecodeSizes;
    }
}
