package dev.forensics.report.language.dwarf;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A function, variable, type or part of one. What it does not say itself, it takes from the entry that it stands for. */
public final class DebugEntry {
    private static final int MOST_ORIGINS = 4;

    private final DwarfUnit unit;
    private final Abbreviation shape;
    private final int attributesAt;
    private final @Nullable DebugEntry parent;
    private List<DebugEntry> children = List.of();

    DebugEntry(DwarfUnit unit, Abbreviation shape, int attributesAt, @Nullable DebugEntry parent) {
        this.unit = unit;
        this.shape = shape;
        this.attributesAt = attributesAt;
        this.parent = parent;
    }

    public int tag() {
        return shape.tag();
    }

    public List<DebugEntry> children(int tag) {
        return children.stream().filter(child -> child.tag() == tag).toList();
    }

    /** Empty if it has none. */
    public String name() {
        return text(DwarfAttribute.NAME).orElse("");
    }

    /** With the namespaces and types that it is declared in, such as {@code alloc::string::String}. */
    public String path() {
        DebugEntry declaration = declaration();
        StringBuilder path = new StringBuilder(name());
        for (DebugEntry outer = declaration.parent; outer != null && outer.parent != null; outer = outer.parent) {
            path.insert(0, outer.name() + "::");
        }
        return path.toString();
    }

    public Optional<String> text(int attribute) {
        return inherited(attribute, holder -> value -> Optional.of(holder.string(value, "info")));
    }

    public Optional<Long> number(int attribute) {
        return inherited(
                attribute,
                holder ->
                        value -> Optional.of(value.number()).filter(number -> value.kind() == FormValue.Kind.CONSTANT));
    }

    public Optional<DebugEntry> reference(int attribute) {
        return inherited(attribute, holder -> holder::entry);
    }

    public Optional<DebugEntry> type() {
        return reference(DwarfAttribute.TYPE);
    }

    public boolean has(int attribute) {
        return inherited(attribute, holder -> Optional::of).isPresent();
    }

    private <T> Optional<T> inherited(int attribute, Function<DwarfUnit, Function<FormValue, Optional<T>>> meaning) {
        try {
            DebugEntry holder = this;
            for (int i = 0; holder != null && i < MOST_ORIGINS; i++, holder = holder.origin()) {
                FormValue value = holder.own(attribute);
                if (value != null) {
                    return meaning.apply(holder.unit).apply(value);
                }
            }
            return Optional.empty();
        } catch (DamagedDwarfException e) {
            return Optional.empty();
        }
    }

    private DebugEntry declaration() {
        DebugEntry declaration = this;
        for (int i = 0; i < MOST_ORIGINS; i++) {
            DebugEntry origin = declaration.origin();
            declaration = origin == null ? declaration : origin;
        }
        return declaration;
    }

    private @Nullable DebugEntry origin() {
        FormValue origin = own(DwarfAttribute.ORIGIN);
        origin = origin == null ? own(DwarfAttribute.SPECIFICATION) : origin;
        try {
            return origin == null ? null : unit.entry(origin).orElse(null);
        } catch (DamagedDwarfException e) {
            return null;
        }
    }

    @Nullable
    FormValue own(int attribute) {
        DwarfCursor in = unit.sections.at("info", attributesAt);
        for (Abbreviation.Slot slot : shape.slots()) {
            FormValue value = FormValue.read(in, slot.form(), slot.implicit());
            if (slot.attribute() == attribute) {
                return value;
            }
        }
        return null;
    }

    DwarfUnit unit() {
        return unit;
    }

    @Nullable
    DebugEntry parent() {
        return parent;
    }

    List<DebugEntry> children() {
        return children;
    }

    boolean mayHaveChildren() {
        return shape.hasChildren();
    }

    void adopt(DebugEntry child) {
        if (children.isEmpty()) {
            children = new ArrayList<>(2);
        }
        children.add(child);
    }
}
