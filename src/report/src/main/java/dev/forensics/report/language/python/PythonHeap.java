package dev.forensics.report.language.python;

import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The objects of a CPython process at one moment. Any address may be garbage, and then gives an empty answer. */
record PythonHeap(ProcessView view, ElfModule module, PythonLayout layout) {
    static final int HEADER_BYTES = 16;
    static final int TYPE_AT_SIZE = 32;

    static final int AT_TYPE = 8;
    static final int AT_LENGTH = 16;
    static final int TYPE_AT_NAME = 24;
    static final int TYPE_AT_FLAGS = 168;
    private static final int TYPE_AT_MEMBERS = 240;
    private static final int TYPE_AT_BASE = 256;
    static final int TYPE_AT_DICT = 264;
    static final int TYPE_AT_DICT_OFFSET = 288;
    static final long HAS_INLINE_VALUES = 1 << 2;
    static final long HAS_MANAGED_DICT = 1 << 4;
    private static final long IS_HEAP_TYPE = 1 << 9;

    private static final int MEMBER_BYTES = 40;
    static final int OBJECT_MEMBER = 16;
    static final int DIGIT_BITS = 30;
    private static final int MOST_DIGITS = 64;
    private static final int DEEPEST_BASE = 32;
    private static final int MOST_ENTRIES = 1 << 15;
    private static final int LONGEST_NAME = 1024;

    /** The built-in types whose subclasses a flag marks, in the order of those flags. */
    enum Kind {
        INT,
        LIST,
        TUPLE,
        BYTES,
        STR,
        DICT,
        EXCEPTION,
        TYPE;

        private static final int FIRST_FLAG = 24;

        @SuppressWarnings("EnumOrdinal")
        long flag() {
            return 1L << (FIRST_FLAG + ordinal());
        }
    }

    /** Of a dict. */
    record Item(long key, long value) {}

    record Attribute(String name, long value) {}

    long word(long address) {
        return view.readLong(address);
    }

    long field(long structure, PythonLayout.Field field) {
        return word(structure + layout.of(field));
    }

    long typeOf(long object) {
        return word(object + AT_TYPE);
    }

    /** Whether its type is a type, which freed and random memory rarely passes for. */
    boolean isObject(long object) {
        return object != 0 && (object & 7) == 0 && hasFlag(typeOf(typeOf(object)), Kind.TYPE.flag());
    }

    private boolean hasFlag(long type, long flag) {
        return (word(type + TYPE_AT_FLAGS) & flag) != 0;
    }

    boolean is(long object, Kind kind) {
        return isObject(object) && hasFlag(typeOf(object), kind.flag());
    }

    /** Whether it is the exported object of that name. */
    boolean isSame(long object, String symbol) {
        return module.address(symbol).filter(address -> address == object).isPresent();
    }

    boolean isNone(long object) {
        return isSame(object, "_Py_NoneStruct");
    }

    /** As C code knows it, such as {@code _thread.lock}. */
    String plainName(long type) {
        return view.readText(word(type + TYPE_AT_NAME), LONGEST_NAME);
    }

    boolean hasType(long object, String plainName) {
        return isObject(object) && plainName(typeOf(object)).equals(plainName);
    }

    /** As a traceback has it. */
    String fullName(long type) {
        if (!hasFlag(type, IS_HEAP_TYPE)) {
            return plainName(type);
        }
        String name = name(field(type, PythonLayout.Field.TYPE_QUALIFIED_NAME)).orElseGet(() -> plainName(type));
        return name(lookUp(word(type + TYPE_AT_DICT), "__module__"))
                .filter(home -> !home.equals("builtins") && !home.equals("__main__"))
                .map(home -> home + "." + name)
                .orElse(name);
    }

    /** The type, and then those that give it its layout. */
    LongStream lineage(long type) {
        return LongStream.iterate(type, each -> each != 0, each -> word(each + TYPE_AT_BASE))
                .limit(DEEPEST_BASE);
    }

    boolean derivesFrom(long type, String plainName) {
        return lineage(type)
                .anyMatch(
                        each -> !hasFlag(each, IS_HEAP_TYPE) && plainName(each).equals(plainName));
    }

    /** Of a str, bytes, a tuple, a list or a dict. */
    long length(long object) {
        return word(object + AT_LENGTH);
    }

    Optional<String> name(long object) {
        return text(object, LONGEST_NAME);
    }

    /** The first so many characters of a str. */
    Optional<String> text(long object, int longest) {
        int state = view.readUnsignedByte(object + 32);
        int width = (state >> 2) & 7;
        if (!is(object, Kind.STR) || length(object) < 0 || Integer.bitCount(width) != 1) {
            return Optional.empty();
        }
        boolean isCompact = (state & 0x20) != 0;
        boolean isAscii = (state & 0x40) != 0;
        long inside = object
                + layout.of(isCompact && isAscii ? PythonLayout.Field.ASCII_TEXT : PythonLayout.Field.COMPACT_TEXT);
        int size = width * (int) Math.min(length(object), longest);
        byte[] bytes = view.read(isCompact ? inside : word(inside), size);
        return bytes.length < size ? Optional.empty() : Optional.of(decode(bytes, width));
    }

    static String decode(byte[] bytes, int width) {
        if (width == 1) {
            return new String(bytes, StandardCharsets.ISO_8859_1);
        }
        ByteBuffer characters = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        StringBuilder text = new StringBuilder();
        while (characters.hasRemaining()) {
            int character = width == 2 ? characters.getChar() : characters.getInt();
            text.appendCodePoint(Character.isValidCodePoint(character) ? character : 0xfffd);
        }
        return text.toString();
    }

    /** The first so many of a bytes object. */
    byte[] bytes(long object, int longest) {
        return view.read(
                object + 32, is(object, Kind.BYTES) ? (int) Math.max(0, Math.min(length(object), longest)) : 0);
    }

    /** Empty if it is no int, or has hundreds of digits. */
    Optional<BigInteger> integer(long object) {
        long size = length(object);
        long digits = layout.isAtLeast(12) ? size >>> 3 : Math.abs(size);
        if (!is(object, Kind.INT) || digits < 0 || digits > MOST_DIGITS) {
            return Optional.empty();
        }
        BigInteger value = BigInteger.ZERO;
        for (long digit = digits - 1; digit >= 0; digit--) {
            value = value.shiftLeft(DIGIT_BITS).add(BigInteger.valueOf(view.readInt(object + 24 + 4 * digit)));
        }
        return Optional.of((layout.isAtLeast(12) ? (size & 3) == 2 : size < 0) ? value.negate() : value);
    }

    /** Of a tuple or a list. */
    LongStream elements(long object) {
        long first = is(object, Kind.LIST) ? word(object + 24) : is(object, Kind.TUPLE) ? object + 24 : 0;
        return words(first, first == 0 ? 0 : length(object));
    }

    LongStream words(long first, long count) {
        return LongStream.range(0, Math.min(count, MOST_ENTRIES)).map(index -> word(first + Long.BYTES * index));
    }

    /** Of a set, whose table has pairs of an object and its hash, which is -1 for one that was removed. */
    LongStream members(long set) {
        long table = word(set + 40);
        return LongStream.rangeClosed(0, Math.min(word(set + 32), MOST_ENTRIES))
                .map(index -> table + 16 * index)
                .filter(entry -> word(entry) != 0 && word(entry + Long.BYTES) != -1)
                .map(this::word);
    }

    Stream<Item> items(long dict) {
        return is(dict, Kind.DICT) ? items(word(dict + 32), word(dict + 40)) : Stream.empty();
    }

    /** Instances of one class share their keys, and then have their values apart. */
    private Stream<Item> items(long keys, long values) {
        long first = keys + 32 + (1L << view.readUnsignedByte(keys + 9));
        boolean hasHashes = view.readUnsignedByte(keys + 10) == 0;
        return LongStream.range(0, Math.min(word(keys + 24), MOST_ENTRIES))
                .mapToObj(index -> {
                    long key = hasHashes ? first + 24 * index + Long.BYTES : first + 16 * index;
                    long value = values == 0
                            ? key + Long.BYTES
                            : values + layout.of(PythonLayout.Field.SPLIT_VALUES) + Long.BYTES * index;
                    return new Item(word(key), word(value));
                })
                .filter(item -> item.key != 0 && item.value != 0);
    }

    Stream<Attribute> named(Stream<Item> items) {
        return items.flatMap(item -> name(item.key).map(name -> new Attribute(name, item.value)).stream());
    }

    /** Zero if it is not there. */
    long lookUp(long dict, String key) {
        return valueOf(named(items(dict).filter(item -> length(item.key) == key.length())), key);
    }

    /** Of the instance or module itself. Zero if it has none. */
    long attribute(long object, String name) {
        return valueOf(attributes(object), name);
    }

    private static long valueOf(Stream<Attribute> all, String name) {
        return all.filter(each -> each.name.equals(name))
                .mapToLong(Attribute::value)
                .findFirst()
                .orElse(0);
    }

    Stream<Attribute> attributes(long object) {
        return isObject(object) ? Stream.concat(slots(object), named(ownItems(object))) : Stream.empty();
    }

    private Stream<Item> ownItems(long object) {
        long type = typeOf(object);
        if (!hasFlag(type, HAS_MANAGED_DICT)) {
            long offset = word(type + TYPE_AT_DICT_OFFSET);
            return offset > 0 ? items(word(object + offset)) : Stream.empty();
        }
        long dict = word(object - 24);
        long values;
        if (layout.isAtLeast(13)) {
            boolean areValid =
                    hasFlag(type, HAS_INLINE_VALUES) && view.readUnsignedByte(object + HEADER_BYTES + 3) != 0;
            values = areValid ? object + HEADER_BYTES : 0;
        } else if (layout.isAtLeast(12)) {
            values = (dict & 1) != 0 ? dict + 1 : 0;
        } else {
            values = word(object - 32);
        }
        return values == 0 ? items(dict) : items(field(type, PythonLayout.Field.TYPE_SHARED_KEYS), values);
    }

    /** Those of {@code __slots__}. A member has its name, its C type and its offset in its first three words. */
    private Stream<Attribute> slots(long object) {
        return lineage(typeOf(object))
                .filter(type -> hasFlag(type, IS_HEAP_TYPE))
                .flatMap(type -> LongStream.iterate(word(type + TYPE_AT_MEMBERS), member -> member + MEMBER_BYTES)
                        .limit(LONGEST_NAME)
                        .takeWhile(member -> word(member) != 0))
                .filter(member -> view.readInt(member + 8) == OBJECT_MEMBER)
                .mapToObj(member ->
                        new Attribute(view.readText(word(member), LONGEST_NAME), word(object + word(member + 16))))
                .filter(slot -> slot.value != 0);
    }
}
