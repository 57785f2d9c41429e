package dev.forensics.report.language.hotspot;

import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A JVM at one moment: its memory, read by the names in {@link VmStructs}. */
final class Jvm {
    static final String LANGUAGE = "java";
    static final int WORD = Long.BYTES;

    /** The first version with virtual threads, and with other packings than 17. */
    private static final int LOOM = 21;

    final ProcessView view;
    private final ElfModule module;
    private final VmStructs structs;
    private final int version;
    private final Map<Long, LoadedClass> classes = new HashMap<>();
    private final Map<Long, Optional<JavaMethod>> methods = new HashMap<>();

    Jvm(ProcessView view, ElfModule module, VmStructs structs, int version) {
        this.view = view;
        this.module = module;
        this.structs = structs;
        this.version = version;
    }

    boolean is21() {
        return version >= LOOM;
    }

    /** An offset, an address, a size or a constant. */
    long number(String name) {
        return structs.get(name);
    }

    /** For a name that differs between versions or updates. */
    long either(String name, String otherName) {
        return structs.get(structs.has(name) ? name : otherName);
    }

    long pointer(long base, String field) {
        return view.readLong(base + structs.get(field));
    }

    int integer(long base, String field) {
        return view.readInt(base + structs.get(field));
    }

    int unsignedShort(long base, String field) {
        return view.readUnsignedShort(base + structs.get(field));
    }

    long global(String field) {
        return view.readLong(structs.get(field));
    }

    /** A variable that only the symbol table names, or zero. */
    long unexported(String symbol) {
        return module.address(symbol).map(view::readLong).orElse(0L);
    }

    boolean isOn(String flag) {
        long address = structs.flagAddress(flag);
        return address != 0 && view.readUnsignedByte(address) != 0;
    }

    /** The text of a {@code Symbol}. */
    String symbol(long address) {
        int length = Math.min(unsignedShort(address, "Symbol::_length"), 4096);
        return new String(view.read(address + number("Symbol::_body"), length), StandardCharsets.UTF_8);
    }

    long poolEntry(long pool, int index) {
        return view.readLong(pool + number("ConstantPool") + (long) WORD * index);
    }

    String poolText(long pool, int index) {
        return index == 0 ? "" : symbol(poolEntry(pool, index));
    }

    LoadedClass classAt(long klass) {
        return classes.computeIfAbsent(klass, address -> new LoadedClass(this, address));
    }

    /** One of the few that the JVM keeps at hand, such as {@code Object}. */
    LoadedClass wellKnown(String name) {
        return classAt(global("vmClasses::_klasses[static_cast<int>(vmClassID::" + name + "_klass_knum)]"));
    }

    /** Empty if no method is there. */
    Optional<JavaMethod> methodAt(long address) {
        return methods.computeIfAbsent(address, unused -> JavaMethod.at(this, address));
    }

    /** Objects cannot be trusted while a collector moves them, and ZGC and Shenandoah do so at any time. */
    boolean isHeapReadable() {
        long heap = global("Universe::_collectedHeap");
        long isCollecting = either("CollectedHeap::_is_gc_active", "CollectedHeap::_is_stw_gc_active");
        return heap != 0
                && view.readUnsignedByte(heap + isCollecting) == 0
                && !isOn("UseZGC")
                && !isOn("UseShenandoahGC");
    }

    int referenceBytes() {
        return isOn("UseCompressedOops") ? Integer.BYTES : WORD;
    }

    /** The address that a field or an element refers to. */
    long reference(long slot) {
        return referenceBytes() == WORD ? view.readLong(slot) : widen(view.readInt(slot));
    }

    long widen(int compressed) {
        return compressed == 0 ? 0 : decompress(compressed, "CompressedOops::_narrow_oop");
    }

    /** The class for the word that follows an object's mark. */
    long classOfHeader(long word) {
        return isOn("UseCompressedClassPointers")
                ? decompress((int) word, "CompressedKlassPointers::_narrow_klass")
                : word;
    }

    long headerOfClass(long klass) {
        String scheme = "CompressedKlassPointers::_narrow_klass";
        return isOn("UseCompressedClassPointers")
                ? (klass - global(scheme + "._base")) >>> integer(0, scheme + "._shift")
                : klass;
    }

    private long decompress(int compressed, String scheme) {
        return global(scheme + "._base") + (Integer.toUnsignedLong(compressed) << integer(0, scheme + "._shift"));
    }

    /** Empty for null, and for what is no object. */
    Optional<JavaObject> objectAt(long address) {
        if (address == 0 || address % WORD != 0 || !isHeapReadable()) {
            return Optional.empty();
        }
        return Optional.of(classAt(classOfHeader(view.readLong(address + WORD))))
                .filter(LoadedClass::isValid)
                .map(type -> new JavaObject(this, address, type));
    }

    /** The object of an {@code OopHandle} or a JNI reference. */
    Optional<JavaObject> objectOfHandle(long handle) {
        return handle == 0 ? Optional.empty() : objectAt(view.readLong(handle));
    }
}
