package dev.forensics.report.language.hotspot;

import dev.forensics.report.unwind.ProgramText;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** An object or an array in the heap. A field that its class lacks reads as zero or null. */
record JavaObject(Jvm jvm, long address, LoadedClass type) {
    private static final int UTF16 = 1;

    boolean isA(String internalName) {
        return type.isA(internalName);
    }

    private Optional<LoadedClass.Field> field(String name) {
        return type.instanceFields().stream()
                .filter(field -> field.name().equals(name))
                .findFirst();
    }

    /** A primitive's bits, or a reference's address. */
    long read(LoadedClass.Field field) {
        return read(address + field.offset(), field.descriptor());
    }

    private long read(long slot, String descriptor) {
        int bytes = primitiveBytes(descriptor);
        return bytes == 0 ? jvm.reference(slot) : jvm.view.readUnsigned(slot, bytes);
    }

    /** Zero for a reference. */
    private static int primitiveBytes(String descriptor) {
        return switch (descriptor) {
            case "Z", "B" -> 1;
            case "C", "S" -> Short.BYTES;
            case "I", "F" -> Integer.BYTES;
            case "J", "D" -> Long.BYTES;
            default -> 0;
        };
    }

    long number(String name) {
        return field(name).map(this::read).orElse(0L);
    }

    Optional<JavaObject> object(String name) {
        return jvm.objectAt(number(name));
    }

    /** For a field that hides an inherited one. */
    Optional<JavaObject> ownObject(String name) {
        return type.instanceFields().stream()
                .filter(field -> field.name().equals(name))
                .reduce((inherited, own) -> own)
                .flatMap(field -> jvm.objectAt(read(field)));
    }

    Optional<String> text(String name) {
        return object(name).filter(string -> string.isA("java/lang/String")).map(JavaObject::characters);
    }

    boolean isArray() {
        return type.layout() < 0;
    }

    /** Zero for what is no array. */
    int length() {
        int at = Jvm.WORD + (jvm.isOn("UseCompressedClassPointers") ? Integer.BYTES : Jvm.WORD);
        return isArray() ? Math.max(0, jvm.view.readInt(address + at)) : 0;
    }

    String elementDescriptor() {
        return type.internalName().substring(1);
    }

    private long elements() {
        return address + ((type.layout() >> jvm.number("Klass::_lh_header_size_shift")) & 0xFF);
    }

    /** Zero outside the array. */
    long element(int index) {
        int bytes = primitiveBytes(elementDescriptor());
        long slot = elements() + (long) index * (bytes == 0 ? jvm.referenceBytes() : bytes);
        return index >= 0 && index < length() ? read(slot, elementDescriptor()) : 0;
    }

    Optional<JavaObject> objectAt(int index) {
        return jvm.objectAt(element(index));
    }

    /** The start of a {@code String}'s or a {@code StringBuilder}'s text, with enough to see that it was cut. */
    String characters() {
        int shift = number("coder") == UTF16 ? 1 : 0;
        return object("value")
                .map(bytes -> {
                    int count = field("count").isPresent() ? (int) number("count") : bytes.length() >> shift;
                    int wanted = Math.min(count, ProgramText.LONGEST_MESSAGE + 1) << shift;
                    return new String(
                            jvm.view.read(bytes.elements(), Math.min(wanted, bytes.length())),
                            shift == 0 ? StandardCharsets.ISO_8859_1 : StandardCharsets.UTF_16LE);
                })
                .orElse("");
    }

    /** The class that a {@code java.lang.Class} stands for. */
    LoadedClass mirrored() {
        return jvm.classAt(jvm.view.readLong(address + jvm.integer(0, "java_lang_Class::_klass_offset")));
    }

    /** The first nodes of a {@code HashMap} or a {@code ConcurrentHashMap}. */
    List<JavaObject> nodes(int most) {
        List<JavaObject> nodes = new ArrayList<>();
        JavaObject table = object("table").orElse(this);
        for (int bin = 0; bin < Math.min(table.length(), most * 64L) && nodes.size() < most; bin++) {
            Optional<JavaObject> node =
                    table.objectAt(bin).map(head -> head.object("first").orElse(head));
            for (; node.isPresent() && nodes.size() < most; node = node.get().object("next")) {
                nodes.add(node.get());
            }
        }
        return nodes;
    }
}
