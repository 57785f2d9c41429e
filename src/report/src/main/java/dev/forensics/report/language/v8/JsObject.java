package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.WORD;
import static dev.forensics.report.language.v8.V8Heap.small;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** An object's data properties. A getter would have to run, so it counts as absent. Any other value has none. */
record JsObject(V8Heap heap, long address) {
    private static final int MOST_PROPERTIES = 1024;
    private static final int LONGEST_KEY = 200;
    private static final int MOST_PROTOTYPES = 16;
    private static final int PROPERTY_ARRAY_DATA = 2 * WORD;

    /** The name is empty for a symbol. */
    record Property(long key, String name, long value, int details) {}

    /** In the order in which they were added. */
    List<Property> properties() {
        if (!heap.isObject(address)) {
            return List.of();
        }
        long map = heap.map(address);
        int bits = heap.number(map, constant("Map.bit_field3"), Integer.BYTES);
        List<Property> all = (bits >> constant("bit_field3_is_dictionary_map_shift") & 1) != 0
                ? inDictionary()
                : described(map, part(bits, "bit_field3_number_of_own_descriptors"));
        all.removeIf(property -> (property.details & constant("prop_kind_mask")) != constant("prop_kind_Data"));
        return all;
    }

    private int constant(String name) {
        return heap.layout.get(name);
    }

    private int part(int bits, String name) {
        return (bits & constant(name + "_mask")) >>> constant(name + "_shift");
    }

    private List<Property> described(long map, int count) {
        long descriptors = heap.field(map, "Map.instance_descriptors");
        int firstInside = heap.number(map, constant("Map.inobject_properties_start_or_constructor_function_index"), 1);
        int inside = heap.number(map, constant("Map.instance_size_in_words"), 1) - firstInside;
        List<Property> all = new ArrayList<>();
        for (int number = 0; number < count; number++) {
            int at = constant("DescriptorArray.header_size") + number * constant("prop_desc_size") * WORD;
            int details = small(heap.field(descriptors, at + constant("prop_desc_details") * WORD));
            int index = part(details, "prop_index");
            long value;
            if (part(details, "prop_location") != constant("prop_location_Field")) {
                value = heap.field(descriptors, at + constant("prop_desc_value") * WORD);
            } else if (index < inside) {
                value = heap.field(address, (firstInside + index) * WORD);
            } else {
                value = heap.field(outside(), PROPERTY_ARRAY_DATA + (index - inside) * WORD);
            }
            all.add(property(heap.field(descriptors, at + constant("prop_desc_key") * WORD), value, details));
        }
        return all;
    }

    private long outside() {
        return heap.field(address, "JSReceiver.raw_properties_or_hash");
    }

    private List<Property> inDictionary() {
        long table = outside();
        int size = Math.max(1, constant("namedictionaryshape_entry_size"));
        int end = Math.min(heap.length(table), size * MOST_PROPERTIES);
        List<Property> all = new ArrayList<>();
        int first = constant("namedictionary_prefix_start_index") + constant("namedictionaryshape_prefix_size");
        for (int at = first; at + size <= end; at += size) {
            long key = heap.element(table, at);
            if (heap.isString(key) || heap.is(key, "Symbol")) {
                all.add(property(key, heap.element(table, at + 1), small(heap.element(table, at + 2))));
            }
        }
        // The upper bits of the details count the additions.
        all.sort(Comparator.comparingInt(Property::details));
        return all;
    }

    private Property property(long key, long value, int details) {
        return new Property(key, heap.string(key, LONGEST_KEY).orElse(""), value, details);
    }

    Optional<JsObject> own(String name) {
        return properties().stream()
                .filter(property -> property.name.equals(name))
                .findFirst()
                .map(property -> new JsObject(heap, property.value));
    }

    /** Its own, or a prototype's. */
    Optional<JsObject> get(String name) {
        long holder = address;
        for (int depth = 0; depth < MOST_PROTOTYPES && heap.isObject(holder); depth++) {
            Optional<JsObject> value = new JsObject(heap, holder).own(name);
            if (value.isPresent()) {
                return value;
            }
            holder = heap.field(heap.map(holder), "Map.prototype");
        }
        return Optional.empty();
    }

    boolean isObject() {
        return heap.isObject(address);
    }

    Optional<String> text(int longest) {
        return heap.string(address, longest);
    }

    /** The name of its prototype's constructor. */
    String className() {
        return new JsObject(heap, heap.field(heap.map(address), "Map.prototype"))
                .get("constructor")
                .flatMap(constructor -> JsFunction.ofClosure(heap, constructor.address))
                .map(JsFunction::name)
                .orElse("Object");
    }

    /** An array's first elements. Empty for anything else, and for an array of bare doubles. */
    List<Long> elements(int most) {
        List<Long> values = new ArrayList<>();
        long store = heap.field(address, "JSObject.elements");
        if (heap.is(store, "FixedArray")) {
            for (int index = 0; index < Math.min(most, Math.min(arrayLength(), heap.length(store))); index++) {
                values.add(heap.element(store, index));
            }
        }
        return values;
    }

    int arrayLength() {
        return heap.is(address, "JSArray") ? small(heap.field(address, V8Heap.OBJECT_HEADER)) : 0;
    }
}
