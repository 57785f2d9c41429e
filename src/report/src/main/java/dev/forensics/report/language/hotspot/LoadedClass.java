package dev.forensics.report.language.hotspot;

import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A {@code Klass}. */
final class LoadedClass {
    private static final int DEEPEST_HIERARCHY = 64;
    private static final int MOST_CLASSES = 200_000;
    private static final int LONGEST_LIST = 1 << 16;

    /** {@code descriptor} is such as {@code I} or {@code Ljava/lang/String;}. */
    record Field(String name, String descriptor, int offset, boolean isStatic) {}

    final long address;
    private final Jvm jvm;
    private final String internalName;
    private @Nullable List<Field> fields;
    private @Nullable List<Field> instanceFields;

    LoadedClass(Jvm jvm, long address) {
        this.jvm = jvm;
        this.address = address;
        this.internalName = jvm.symbol(jvm.pointer(address, "Klass::_name"));
    }

    /** Every class that has objects lists {@code Object} as its first ancestor. */
    boolean isValid() {
        return !internalName.isEmpty()
                && jvm.pointer(address, "Klass::_primary_supers[0]") == jvm.wellKnown("Object").address;
    }

    /** With slashes, or a descriptor for an array. */
    String internalName() {
        return internalName;
    }

    /** As {@link Class#getName} has it. */
    String name() {
        return internalName.replace('/', '.').replace("+0x", "/0x");
    }

    /** Such as a lambda's. */
    boolean isHidden() {
        return internalName.contains("+0x");
    }

    /** An instance's size in bytes, or negative for an array. */
    int layout() {
        return jvm.integer(address, "Klass::_layout_helper");
    }

    /** Itself first. */
    List<LoadedClass> ancestry() {
        List<LoadedClass> all = new ArrayList<>();
        for (long at = address; at != 0 && all.size() < DEEPEST_HIERARCHY; at = jvm.pointer(at, "Klass::_super")) {
            all.add(jvm.classAt(at));
        }
        return all;
    }

    boolean isA(String internalAncestor) {
        return ancestry().stream().anyMatch(type -> type.internalName.equals(internalAncestor));
    }

    Optional<LoadedClass> directSubclass(String internal) {
        return subclasses().stream()
                .filter(type -> type.internalName.equals(internal))
                .findFirst();
    }

    private List<LoadedClass> subclasses() {
        Set<Long> all = new LinkedHashSet<>();
        long next = jvm.pointer(address, "Klass::_subklass");
        while (next != 0 && all.size() < MOST_CLASSES && all.add(next)) {
            next = jvm.pointer(next, "Klass::_next_sibling");
        }
        return all.stream().map(jvm::classAt).toList();
    }

    /** The addresses of itself and of all that extend it. */
    Set<Long> family() {
        Set<Long> family = new HashSet<>(Set.of(address));
        Deque<LoadedClass> pending = new ArrayDeque<>(List.of(this));
        while (!pending.isEmpty() && family.size() < MOST_CLASSES) {
            pending.pop().subclasses().stream()
                    .filter(type -> family.add(type.address))
                    .forEach(pending::add);
        }
        return family;
    }

    Optional<JavaObject> staticObject(String name) {
        long mirror = jvm.view.readLong(jvm.pointer(address, "Klass::_java_mirror"));
        return declaredFields().stream()
                .filter(field -> field.isStatic && field.name.equals(name))
                .findFirst()
                .flatMap(field -> jvm.objectAt(jvm.reference(mirror + field.offset)));
    }

    /** The ancestors' first, so that a subclass cannot hide a field of the JDK. */
    List<Field> instanceFields() {
        if (instanceFields == null) {
            List<Field> all = new ArrayList<>();
            ancestry().forEach(type -> all.addAll(0, type.declaredFields()));
            all.removeIf(Field::isStatic);
            instanceFields = all;
        }
        return instanceFields;
    }

    private List<Field> declaredFields() {
        if (fields == null) {
            fields = layout() <= 0 ? List.of() : jvm.is21() ? packedFields() : tabledFields();
        }
        return fields;
    }

    private Field field(int name, int descriptor, int offset, int access) {
        long pool = jvm.pointer(address, "InstanceKlass::_constants");
        return new Field(jvm.poolText(pool, name), jvm.poolText(pool, descriptor), offset, Modifier.isStatic(access));
    }

    private List<Field> tabledFields() {
        long table = jvm.pointer(address, "InstanceKlass::_fields") + jvm.number("Array<u2>::_data");
        List<Field> all = new ArrayList<>();
        for (int index = 0; index < jvm.unsignedShort(address, "InstanceKlass::_java_fields_count"); index++) {
            long entry = table + index * jvm.number("FieldInfo::field_slots") * Short.BYTES;
            ToIntFunction<String> slot = name ->
                    jvm.view.readUnsignedShort(entry + Short.BYTES * jvm.number("FieldInfo::" + name + "_offset"));
            int tagged = (slot.applyAsInt("high_packed") << Short.SIZE) | slot.applyAsInt("low_packed");
            all.add(field(
                    slot.applyAsInt("name_index"),
                    slot.applyAsInt("signature_index"),
                    tagged >>> (int) jvm.number("FIELDINFO_TAG_SIZE"),
                    slot.applyAsInt("access_flags")));
        }
        return all;
    }

    private List<Field> packedFields() {
        PackedNumbers stream = new PackedNumbers(
                jvm, jvm.pointer(address, "InstanceKlass::_fieldinfo_stream") + jvm.number("Array<u1>::_data"));
        int count = Math.min(stream.unsigned(), LONGEST_LIST);
        stream.unsigned(); // The JVM's own fields follow those of the class.
        List<Field> all = new ArrayList<>();
        while (all.size() < count) {
            all.add(field(stream.unsigned(), stream.unsigned(), stream.unsigned(), stream.unsigned()));
            int flags = stream.unsigned();
            for (String extra : List.of("initialized", "generic", "contended")) {
                if (((flags >> jvm.number("FieldInfo::FieldFlags::_ff_" + extra)) & 1) != 0) {
                    stream.unsigned();
                }
            }
        }
        return all;
    }

    /** By the number that a backtrace keeps, which is usually also the method's place in the class. */
    Optional<JavaMethod> method(int number) {
        long list = jvm.pointer(address, "InstanceKlass::_methods");
        int count = Math.min(jvm.integer(list, "Array<int>::_length"), LONGEST_LIST);
        long first = list + jvm.number("Array<Method*>::_data");
        return IntStream.concat(IntStream.of(number), IntStream.range(0, count))
                .filter(index -> index < count)
                .mapToObj(index -> jvm.methodAt(jvm.view.readLong(first + (long) Jvm.WORD * index)))
                .flatMap(Optional::stream)
                .filter(method -> method.number() == number)
                .findFirst();
    }
}
