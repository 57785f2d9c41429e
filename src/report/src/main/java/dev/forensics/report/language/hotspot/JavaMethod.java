package dev.forensics.report.language.hotspot;

import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A {@code Method}, with the tables that follow its bytecodes. */
final class JavaMethod {
    private static final int MOST_LINES = 1 << 16;
    private static final int LONG_LINE_ENTRY = 0xFF;
    private static final Pattern PARAMETER = Pattern.compile("\\[*+(L[^;]*+;|.)");

    /** From the end of the method's block backwards: each has its length last. */
    private enum Table {
        PARAMETERS("method_parameters", "MethodParametersElement"),
        CHECKED("checked_exceptions", "CheckedExceptionElement"),
        HANDLERS("exception_table", "ExceptionTableElement"),
        VARIABLES("localvariable_table", "LocalVariableTableElement");

        private final String flag;
        private final String element;

        Table(String flag, String element) {
            this.flag = flag;
            this.element = element;
        }
    }

    /** {@code type} is an internal name, or empty for {@code finally}. */
    record Handler(int start, int end, int target, String type) {
        boolean covers(int bci) {
            return bci >= start && bci < end;
        }
    }

    record Variable(String name, String descriptor, int slot) {}

    final Jvm jvm;
    final long address;
    private final long constant;
    private final long pool;

    private JavaMethod(Jvm jvm, long address) {
        this.jvm = jvm;
        this.address = address;
        this.constant = jvm.pointer(address, "Method::_constMethod");
        this.pool = jvm.pointer(constant, "ConstMethod::_constants");
    }

    static Optional<JavaMethod> at(Jvm jvm, long address) {
        return Optional.of(new JavaMethod(jvm, address))
                .filter(method -> method.holder().isValid() && !method.name().isEmpty());
    }

    LoadedClass holder() {
        return jvm.classAt(jvm.pointer(pool, "ConstantPool::_pool_holder"));
    }

    String name() {
        return jvm.poolText(pool, jvm.unsignedShort(constant, "ConstMethod::_name_index"));
    }

    String qualifiedName() {
        return holder().name() + "." + name();
    }

    int number() {
        return jvm.unsignedShort(constant, "ConstMethod::_method_idnum");
    }

    boolean isNative() {
        return Modifier.isNative(jvm.integer(address, "Method::_access_flags"));
    }

    /** The source's path from the root of its packages. */
    @Nullable
    String file() {
        String name = jvm.poolText(pool, jvm.unsignedShort(pool, "ConstantPool::_source_file_name_index"));
        String holder = holder().internalName();
        return name.isEmpty() ? null : holder.substring(0, holder.lastIndexOf('/') + 1) + name;
    }

    long codeStart() {
        return constant + jvm.number("ConstMethod");
    }

    int codeSize() {
        return jvm.unsignedShort(constant, "ConstMethod::_code_size");
    }

    int slotCount() {
        return jvm.unsignedShort(constant, "ConstMethod::_max_locals");
    }

    Bytecodes code() {
        return new Bytecodes(jvm.view.read(codeStart(), codeSize()));
    }

    private boolean has(String part) {
        long flags =
                jvm.view.readUnsignedShort(constant + jvm.either("ConstMethod::_flags", "ConstMethod::_flags._flags"));
        return (flags & jvm.either("ConstMethod::_has_" + part, "ConstMethodFlags::_misc_has_" + part)) != 0;
    }

    /** Zero if the class has no lines. */
    int line(int bci) {
        if (bci < 0 || !has("linenumber_table")) {
            return 0;
        }
        PackedNumbers table = new PackedNumbers(jvm, codeStart() + codeSize());
        int start = 0;
        int line = 0;
        int bestStart = 0;
        int bestLine = 0;
        for (int count = 0; count < MOST_LINES; count++) {
            int entry = table.rawByte();
            if (entry == 0) {
                break;
            }
            start += entry == LONG_LINE_ENTRY ? table.signed() : entry >> 3;
            line += entry == LONG_LINE_ENTRY ? table.signed() : entry & 7;
            if (start == bci) {
                return line;
            } else if (start < bci && start >= bestStart) {
                bestStart = start;
                bestLine = line;
            }
        }
        return bestLine;
    }

    /** The addresses of a table's entries. */
    private LongStream entries(Table wanted) {
        long annotations = Stream.of("method", "parameter", "type", "default")
                .filter(kind -> has(kind + "_annotations"))
                .count();
        long end = constant + Jvm.WORD * (jvm.integer(constant, "ConstMethod::_constMethod_size") - annotations);
        end -= has("generic_signature") ? Short.BYTES : 0;
        for (Table table : Table.values()) {
            if (has(table.flag)) {
                int count = jvm.view.readUnsignedShort(end - Short.BYTES);
                long size = jvm.number(table.element);
                long start = end - Short.BYTES - count * size;
                if (table == wanted) {
                    return LongStream.range(0, count).map(index -> start + index * size);
                }
                end = start;
            }
        }
        return LongStream.empty();
    }

    List<Handler> handlers() {
        return entries(Table.HANDLERS)
                .mapToObj(entry -> {
                    int type = jvm.unsignedShort(entry, "ExceptionTableElement::catch_type_index");
                    return new Handler(
                            jvm.unsignedShort(entry, "ExceptionTableElement::start_pc"),
                            jvm.unsignedShort(entry, "ExceptionTableElement::end_pc"),
                            jvm.unsignedShort(entry, "ExceptionTableElement::handler_pc"),
                            type == 0 ? "" : jvm.poolText(pool, (int) jvm.poolEntry(pool, type) >>> Short.SIZE));
                })
                .toList();
    }

    /** The {@code catch} clause that takes an exception there. A {@code finally} does not count. */
    Optional<Handler> catcher(int bci, LoadedClass exception) {
        return handlers().stream()
                .filter(handler -> handler.covers(bci) && exception.isA(handler.type))
                .findFirst();
    }

    /** Those in scope, if the class was compiled with their names. */
    List<Variable> namedVariables(int bci) {
        return entries(Table.VARIABLES)
                .filter(entry -> {
                    int passed = bci - jvm.unsignedShort(entry, "LocalVariableTableElement::start_bci");
                    return passed >= 0 && passed < jvm.unsignedShort(entry, "LocalVariableTableElement::length");
                })
                .mapToObj(entry -> new Variable(
                        jvm.poolText(pool, jvm.unsignedShort(entry, "LocalVariableTableElement::name_cp_index")),
                        jvm.poolText(pool, jvm.unsignedShort(entry, "LocalVariableTableElement::descriptor_cp_index")),
                        jvm.unsignedShort(entry, "LocalVariableTableElement::slot")))
                .sorted(Comparator.comparingInt(Variable::slot))
                .toList();
    }

    /** By the signature, with {@code this} first. */
    List<Variable> parameters() {
        List<Variable> parameters = new ArrayList<>();
        if (!Modifier.isStatic(jvm.integer(address, "Method::_access_flags"))) {
            parameters.add(new Variable("this", "L" + holder().internalName() + ";", 0));
        }
        long[] names = entries(Table.PARAMETERS).toArray();
        String signature = jvm.poolText(pool, jvm.unsignedShort(constant, "ConstMethod::_signature_index"));
        Matcher types = PARAMETER.matcher(signature.replaceAll("^\\(|\\).*", ""));
        int slot = parameters.size();
        for (int index = 0; types.find(); index++) {
            String name = index < names.length ? jvm.poolText(pool, jvm.view.readUnsignedShort(names[index])) : "";
            parameters.add(new Variable(name.isEmpty() ? "arg" + index : name, types.group(), slot));
            slot += isWide(types.group()) ? 2 : 1;
        }
        return parameters;
    }

    /** Whether a value takes two slots. It is then kept in the second. */
    static boolean isWide(String descriptor) {
        return descriptor.equals("J") || descriptor.equals("D");
    }
}
