package dev.forensics.report.language.v8;

import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One build's constants by name. An exported {@code class_Map__bit_field3__int} is {@code Map.bit_field3} here, and {@code
 * type_JSError__JS_ERROR_TYPE} is {@code JSError}, since the rest of those names changes with the version.
 */
final class V8Layout {
    static final String PREFIX = "v8dbg_";

    private static final Pattern FIELD = Pattern.compile("class_(\\w+?)__(\\w+?)__.*");
    private static final Pattern TYPE = Pattern.compile("type_(\\w+?)__.*");

    private final Map<String, Integer> constants;
    private final Map<Integer, String> typeNames = new HashMap<>();
    private final Translation.Opcodes opcodes;

    V8Layout(V8Version version, ElfModule module, ProcessView view) {
        constants = new HashMap<>(version.constants());
        module.symbols()
                .filter(symbol -> symbol.name().startsWith(PREFIX))
                .forEach(symbol -> add(symbol.name().substring(PREFIX.length()), view.readInt(symbol.address())));
        opcodes = Translation.Opcodes.parse(version.opcodes());
    }

    private void add(String name, int value) {
        Matcher field = FIELD.matcher(name);
        Matcher type = TYPE.matcher(name);
        if (type.matches()) {
            typeNames.put(value, type.group(1));
        } else {
            constants.put(field.matches() ? field.group(1) + "." + field.group(2) : name, value);
        }
    }

    int get(String name) {
        Integer value = constants.get(name);
        if (value == null) {
            throw new IllegalStateException("this build of V8 does not export " + name);
        }
        return value;
    }

    /** The class of an instance type, or "" for one that has no exported name. */
    String typeName(int instanceType) {
        return typeNames.getOrDefault(instanceType, "");
    }

    Translation.Opcodes opcodes() {
        return opcodes;
    }
}
