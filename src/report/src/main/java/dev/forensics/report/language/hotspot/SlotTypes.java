package dev.forensics.report.language.hotspot;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** What each local variable's slot holds before each instruction, by following the stores along every path. */
final class SlotTypes {
    /** Nothing yet, or different things on different paths. */
    private static final char NONE = '-';

    /** A reference that a handler took. */
    private static final char CAUGHT = 'X';

    /** An argument that no store has replaced. */
    private static final char ARGUMENT = 'A';

    private static final int MOST_WORK = 20_000_000;

    private final JavaMethod method;
    private final Bytecodes code;
    private final Map<Integer, char[]> before = new HashMap<>();
    private final NavigableSet<Integer> pending = new TreeSet<>();
    private final List<JavaMethod.Variable> parameters;

    SlotTypes(JavaMethod method) {
        this.method = method;
        this.code = method.code();
        this.parameters = method.parameters();
        char[] atEntry = String.valueOf(NONE).repeat(method.slotCount() + 1).toCharArray();
        parameters.stream()
                .filter(parameter -> parameter.slot() < atEntry.length)
                .forEach(parameter -> atEntry[parameter.slot()] = ARGUMENT);
        reach(0, atEntry);
        List<JavaMethod.Handler> handlers = method.handlers();
        for (long work = 0; !pending.isEmpty() && work < MOST_WORK; work += (1L + handlers.size()) * atEntry.length) {
            pass(Objects.requireNonNull(pending.pollFirst()), handlers);
        }
        if (!pending.isEmpty()) {
            before.clear();
        }
    }

    private void pass(int bci, List<JavaMethod.Handler> handlers) {
        char[] slots = Objects.requireNonNull(before.get(bci)).clone();
        handlers.stream().filter(handler -> handler.covers(bci)).forEach(handler -> reach(handler.target(), slots));
        code.store(bci).filter(store -> store.slot() + 1 < slots.length).ifPresent(store -> {
            int slot = store.slot();
            if (slot > 0 && JavaMethod.isWide(descriptor(slots[slot - 1], slot - 1))) {
                slots[slot - 1] = NONE;
            }
            slots[slot] = handlers.stream().anyMatch(handler -> handler.target() == bci) ? CAUGHT : store.type();
            if (JavaMethod.isWide(String.valueOf(store.type()))) {
                slots[slot + 1] = NONE;
            }
        });
        code.successors(bci).forEach(next -> reach(next, slots));
    }

    private void reach(int bci, char[] slots) {
        char[] known = before.get(bci);
        if (known != null) {
            for (int slot = 0; slot < slots.length; slot++) {
                char merged = merge(known[slot], slots[slot], slot);
                if (merged != known[slot]) {
                    known[slot] = merged;
                    pending.add(bci);
                }
            }
        } else if (bci >= 0 && bci < code.size()) {
            before.put(bci, slots.clone());
            pending.add(bci);
        }
    }

    private char merge(char one, char other, int slot) {
        char stored = storedAs(descriptor(one, slot));
        return one == other ? one : stored == storedAs(descriptor(other, slot)) ? stored : NONE;
    }

    private static char storedAs(String descriptor) {
        char letter = descriptor.charAt(0);
        return "ZBCS".indexOf(letter) >= 0 ? 'I' : letter == '[' ? 'L' : letter;
    }

    private Optional<JavaMethod.Variable> parameter(int slot) {
        return parameters.stream().filter(parameter -> parameter.slot() == slot).findFirst();
    }

    private String descriptor(char type, int slot) {
        return type == ARGUMENT
                ? parameter(slot).orElseThrow().descriptor()
                : String.valueOf(type == CAUGHT ? 'L' : type);
    }

    /** For a class without names: the arguments, and the other slots as {@code local2} and so on. */
    List<JavaMethod.Variable> variables(int bci) {
        char[] slots = before.get(bci);
        if (slots == null) {
            return method.isNative() ? parameters : List.of();
        }
        return IntStream.range(0, slots.length)
                .filter(slot -> slots[slot] != NONE)
                .mapToObj(slot -> parameter(slot)
                        .filter(parameter ->
                                storedAs(parameter.descriptor()) == storedAs(descriptor(slots[slot], slot)))
                        .orElse(new JavaMethod.Variable("local" + slot, descriptor(slots[slot], slot), slot)))
                .toList();
    }

    /** Whether an {@code athrow} throws what a handler of this method took. */
    boolean rethrows(int athrow) {
        return IntStream.of(athrow - 1, athrow - 2).anyMatch(load -> {
            char[] slots = before.get(load);
            int slot = code.loadedReference(load);
            return slots != null
                    && slot >= 0
                    && slot < slots.length
                    && slots[slot] == CAUGHT
                    && code.successors(load).contains(athrow);
        });
    }
}
