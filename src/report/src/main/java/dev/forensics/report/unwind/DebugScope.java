package dev.forensics.report.unwind;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.code.Term;
import dev.forensics.x86.cpu.MarkedRegisters;
import dev.forensics.x86.cpu.VectorState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** The names that one instruction can see, by gdb and without a process (see scopes.py). Only one is open at a time. */
public final class DebugScope implements AutoCloseable {
    /** Names become part of gdb's commands. */
    private static final Pattern PLAIN_NAME = Pattern.compile("&?[\\p{L}_][\\p{L}\\d_:./]*");

    private static final Pattern TYPE_NAME = Pattern.compile("[\\w:. ]+");

    /**
     * What gdb says of a variable. Unless it has a fixed address or value, it is told in words, and by the listings of
     * agent expressions for its address and for its value. Any of those may be empty.
     *
     * @param isMember whether the name is rather that of a member of {@code this}
     */
    public record Variable(
            DebugType type,
            boolean isMember,
            OptionalLong address,
            OptionalLong constant,
            String description,
            String addressCode,
            String valueCode) {}

    private final Symbolizer symbols;
    private final long pc;
    private final JsonNode facts;
    private final Map<Integer, DebugType> types = new HashMap<>();

    public DebugScope(Symbolizer symbols, long pc) {
        this.symbols = symbols;
        this.pc = pc;
        ThreadImage thread =
                new ThreadImage(1, "", false, MarkedRegisters.at(pc), VectorState.of(new byte[VectorState.BYTES]));
        symbols.writeCore(thread, List.of(), List.of(), (address, length) -> new byte[0]);
        this.facts = symbols.ask("enter_scope", Symbolizer.CORE);
    }

    /** Where gdb would break for a function. Empty, unlike an empty list, if the C library chooses it at run time. */
    public static Optional<List<Long>> entriesOf(Symbolizer symbols, String file, String function) {
        JsonNode found = symbols.ask(
                "breakpoints",
                file.isEmpty() ? Map.of("function", function) : Map.of("source", file, "function", function));
        return found.path(0).asText().equals("resolver") ? Optional.empty() : Optional.of(addressesIn(found));
    }

    /** The same for a line, or for the next that has code. */
    public static List<Long> startsOf(Symbolizer symbols, String file, int line) {
        return addressesIn(symbols.ask("breakpoints", Map.of("source", file, "line", line)));
    }

    private static List<Long> addressesIn(JsonNode list) {
        List<Long> addresses = new ArrayList<>();
        list.forEach(each -> hex(each).ifPresent(addresses::add));
        return addresses;
    }

    private static OptionalLong hex(JsonNode number) {
        return number.asText().matches("\\p{XDigit}{1,16}")
                ? OptionalLong.of(Long.parseUnsignedLong(number.asText(), 16))
                : OptionalLong.empty();
    }

    public long pc() {
        return pc;
    }

    /** The canonical frame address. */
    public Optional<Term> frameBase() {
        return hex(facts.path("base")).stream().boxed().findFirst().flatMap(Term::ofMarkedRegister);
    }

    public List<String> arguments() {
        List<String> names = new ArrayList<>();
        facts.path("arguments").forEach(name -> names.add(name.asText()));
        return names.stream().filter(PLAIN_NAME.asMatchPredicate()).distinct().toList();
    }

    /** A symbol without debug information has the type void. */
    public Optional<Variable> variable(String name) {
        return Optional.of(name)
                .filter(PLAIN_NAME.asMatchPredicate())
                .map(plain -> symbols.ask("variable", plain))
                .filter(JsonNode::isObject)
                .map(found -> new Variable(
                        found.has("type") ? type(found.path("type").asInt()) : DebugType.VOID,
                        found.path("is_member").asBoolean(),
                        hex(found.path("address")),
                        hex(found.path("constant")),
                        found.path("description").asText(""),
                        found.path("address_code").asText(""),
                        found.path("value_code").asText("")));
    }

    public Optional<DebugType> typeNamed(String name) {
        return Optional.of(name)
                .filter(TYPE_NAME.asMatchPredicate())
                .map(plain -> symbols.ask("type_named", plain))
                .filter(JsonNode::isInt)
                .map(number -> type(number.asInt()));
    }

    private DebugType type(int number) {
        return types.computeIfAbsent(number, unused -> DebugType.of(symbols.ask("type_facts", number), this::type));
    }

    @Override
    public void close() {
        symbols.ask("leave_scope", "");
    }
}
