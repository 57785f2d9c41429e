package dev.forensics.report.language.hotspot;

import java.util.OptionalLong;

/** The variables of a compiled method at a call, from the list that the JVM keeps to deoptimize it. */
record CompiledSlots(CompiledMethod code, FrameLink frame, long list) implements Activation.Slots {
    private static final int LOCATION = 0;
    private static final int INT = 1;
    private static final int OBJECT = 2;
    private static final int LONG = 3;
    private static final int DOUBLE = 4;
    private static final int NEVER_ALLOCATED = 6;

    /** The only register that outlasts a call, in HotSpot's count of half registers. */
    private static final int FRAME_POINTER = 10;

    @Override
    public OptionalLong read(int slot) {
        PackedNumbers values = new PackedNumbers(code.blob().jvm(), list);
        if (slot >= values.unsigned()) {
            return OptionalLong.empty();
        }
        OptionalLong value = OptionalLong.empty();
        for (int index = 0; index <= slot; index++) {
            switch (values.unsigned()) {
                case LOCATION -> value = at(values.unsigned());
                case INT -> value = OptionalLong.of(values.signed());
                case OBJECT -> value = OptionalLong.of(code.entry("_oops_offset", values.unsigned()));
                case LONG ->
                    value = OptionalLong.of(
                            Integer.toUnsignedLong(values.signed()) | ((long) values.signed() << Integer.SIZE));
                case DOUBLE ->
                    value = OptionalLong.of(Long.reverse(
                            Integer.toUnsignedLong(values.unsigned()) | ((long) values.unsigned() << Integer.SIZE)));
                case NEVER_ALLOCATED -> {
                    values.unsigned();
                    value = OptionalLong.empty();
                }
                default -> {
                    return OptionalLong.empty();
                }
            }
        }
        return value;
    }

    private OptionalLong at(int location) {
        Jvm jvm = code.blob().jvm();
        long type = location & jvm.number("Location::TYPE_MASK");
        boolean isInRegister = (location & jvm.number("Location::WHERE_MASK")) != 0;
        long offset = Integer.toUnsignedLong(location) >>> jvm.number("Location::OFFSET_SHIFT");
        if (type == jvm.number("Location::invalid") || (isInRegister && offset != FRAME_POINTER)) {
            return OptionalLong.empty();
        }
        long bits = isInRegister ? frame.fp() : jvm.view.readLong(frame.sp() + offset * Integer.BYTES);
        return OptionalLong.of(type == jvm.number("Location::narrowoop") ? jvm.widen((int) bits) : bits);
    }
}
