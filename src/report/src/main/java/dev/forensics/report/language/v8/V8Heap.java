package dev.forensics.report.language.v8;

import dev.forensics.report.process.ProcessView;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/** Tagged values, and the arrays and strings among them, at one moment. */
final class V8Heap {
    static final int WORD = Long.BYTES;

    /** Of a JavaScript object: its map, its properties and its elements. */
    static final int OBJECT_HEADER = 3 * WORD;

    private static final int NO_TYPE = -1;
    private static final int ADDRESS_BITS = 47;
    private static final int ARRAY_LENGTH = WORD;
    private static final int ARRAY_DATA = 2 * WORD;
    private static final int LONGEST_ARRAY = 16 << 20;
    private static final int MOST_STRING_PIECES = 100_000;
    private static final int UNCACHED_EXTERNAL_STRING = 1 << 4;
    private static final int CALLABLE = 1 << 1;

    final ProcessView view;
    final V8Layout layout;

    private final int instanceType;

    V8Heap(ProcessView view, V8Layout layout) {
        this.view = view;
        this.layout = layout;
        instanceType = layout.get("Map.instance_type");
    }

    static boolean isSmall(long value) {
        return (int) value == 0;
    }

    static int small(long value) {
        return (int) (value >> Integer.SIZE);
    }

    static long ofSmall(int number) {
        return (long) number << Integer.SIZE;
    }

    static boolean isPointer(long value) {
        return (value & (WORD - 1)) == 1 && value >>> ADDRESS_BITS == 0;
    }

    long field(long object, int offset) {
        return isPointer(object) ? view.readLong(object - 1 + offset) : 0;
    }

    long field(long object, String name) {
        return field(object, layout.get(name));
    }

    /** A field of fewer than eight bytes. */
    int number(long object, int offset, int size) {
        return isPointer(object) ? (int) view.readUnsigned(object - 1 + offset, size) : 0;
    }

    /** While the collector moves an object, the old copy has the new one's address for a map, and is otherwise whole. */
    long laterCopy(long object) {
        long word = field(object, 0);
        return word != 0 && word % WORD == 0 ? word + 1 : object;
    }

    long map(long object) {
        return field(laterCopy(object), 0);
    }

    int type(long object) {
        long map = map(object);
        long mapOfMaps = field(map, 0);
        return isPointer(mapOfMaps) && layout.typeName(typeOfMap(mapOfMaps)).equals("Map") ? typeOfMap(map) : NO_TYPE;
    }

    private int typeOfMap(long map) {
        return number(map, instanceType, Short.BYTES);
    }

    String typeName(long object) {
        return layout.typeName(type(object));
    }

    boolean is(long object, String typeName) {
        return typeName(object).equals(typeName);
    }

    boolean isReadable(long value) {
        return isSmall(value) || type(value) != NO_TYPE;
    }

    boolean isString(long value) {
        int type = type(value);
        return type != NO_TYPE && type < layout.get("FirstNonstringType");
    }

    boolean isContext(long value) {
        int type = type(value);
        return type >= layout.get("FirstContextType") && type <= layout.get("LastContextType");
    }

    /** Whether it has properties. */
    boolean isObject(long value) {
        return type(value) >= layout.get("SpecialAPIObjectType");
    }

    boolean isFunction(long value) {
        return isObject(value)
                && (number(map(value), layout.get("Map.bit_field"), 1) & CALLABLE) != 0
                && is(field(value, "JSFunction.shared"), "SharedFunctionInfo");
    }

    /** Of an array of words or bytes. */
    int length(long array) {
        long length = field(array, ARRAY_LENGTH);
        return isSmall(length) && small(length) >= 0 && small(length) <= LONGEST_ARRAY ? small(length) : 0;
    }

    /** Zero beyond the end. A weak reference is given as a strong one. */
    long element(long array, int index) {
        long value = index >= 0 && index < length(array) ? field(array, ARRAY_DATA + index * WORD) : 0;
        return isSmall(value) ? value : value & ~2L;
    }

    byte[] bytes(long array) {
        return typeName(array).endsWith("ByteArray") ? view.read(array - 1 + ARRAY_DATA, length(array)) : new byte[0];
    }

    int stringLength(long string) {
        return Math.max(0, number(string, layout.get("String.length"), Integer.BYTES));
    }

    /** A string's beginning. */
    Optional<String> string(long string, int longest) {
        return substring(string, 0, longest);
    }

    private record Piece(long string, int from, int to) {}

    /** What there is of a range of a string. Empty if it is no string, or a part of it cannot be read. */
    Optional<String> substring(long string, int from, int to) {
        StringBuilder text = new StringBuilder();
        Deque<Piece> pending = new ArrayDeque<>();
        pending.push(new Piece(string, Math.max(0, from), Math.min(to, stringLength(string))));
        for (int count = 0; !pending.isEmpty(); count++) {
            Piece piece = pending.pop();
            if (count > MOST_STRING_PIECES || !isString(piece.string) || !take(piece, text, pending)) {
                return Optional.empty();
            }
        }
        return Optional.of(text.toString());
    }

    private boolean take(Piece piece, StringBuilder text, Deque<Piece> pending) {
        long string = piece.string;
        int type = type(string);
        int form = type & layout.get("StringRepresentationMask");
        if (piece.from >= piece.to) {
            return true;
        } else if (piece.from < 0 || piece.to > stringLength(string)) {
            return false;
        } else if (form == layout.get("ConsStringTag")) {
            long first = field(string, "ConsString.first");
            int split = stringLength(first);
            pending.push(
                    new Piece(field(string, "ConsString.second"), Math.max(0, piece.from - split), piece.to - split));
            pending.push(new Piece(first, piece.from, Math.min(piece.to, split)));
        } else if (form == layout.get("SlicedStringTag")) {
            int offset = small(field(string, "SlicedString.offset"));
            pending.push(new Piece(field(string, "SlicedString.parent"), piece.from + offset, piece.to + offset));
        } else if (form == layout.get("ThinStringTag")) {
            pending.push(new Piece(field(string, "ThinString.actual"), piece.from, piece.to));
        } else if (form == layout.get("ExternalStringTag")) {
            long characters = field(string, layout.get("ExternalString.resource") + WORD);
            return (type & UNCACHED_EXTERNAL_STRING) == 0 && append(characters, type, piece, text);
        } else {
            return append(string - 1 + layout.get("SeqOneByteString.chars"), type, piece, text);
        }
        return true;
    }

    private boolean append(long characters, int type, Piece piece, StringBuilder text) {
        int width = (type & layout.get("StringEncodingMask")) == layout.get("OneByteStringTag") ? 1 : 2;
        int count = piece.to - piece.from;
        byte[] bytes = view.read(characters + (long) width * piece.from, width * count);
        if (width == 1) {
            text.append(new String(bytes, StandardCharsets.ISO_8859_1));
        } else {
            // A decoder would replace a lone surrogate together with its neighbour, and shift the positions.
            text.append(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asCharBuffer());
        }
        return bytes.length == (long) width * count;
    }
}
