package dev.forensics.report.language.cxx;

import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.x86.code.Getter;
import java.util.Optional;

/**
 * A thrown object. It follows its header, which ends with the part that the unwinder knows.
 *
 * <pre>
 * | type:8 | 32 | handlers:4 | 28 | the object as it was caught:8 | unwinder's: class:8 | 24 | object
 * </pre>
 *
 * A throw from an {@code exception_ptr} has a header of its own, which points to the object in place of a type.
 */
record CxxException(ProcessView view, long object) {
    static final int UNWINDER_AT = 80;

    private static final int UNWINDER_BYTES = 32;
    private static final int HANDLERS_BEFORE_UNWINDER = 40;
    private static final long GNU = 0x474e5543432b2b00L;
    private static final long LLVM = 0x434c4e47432b2b00L;

    /** In the table of {@code std::exception}, after the two destructors. */
    private static final int WHAT = 16;

    /** Empty for another language's. */
    static Optional<CxxException> ofUnwinder(ProcessView view, long unwinder) {
        long kind = view.readLong(unwinder);
        if (kind == GNU || kind == LLVM) {
            return Optional.of(new CxxException(view, unwinder + UNWINDER_BYTES));
        } else if (kind == GNU + 1 || kind == LLVM + 1) {
            long primaryAt = unwinder - UNWINDER_AT - (kind == LLVM + 1 ? Long.BYTES : 0);
            return Optional.of(new CxxException(view, view.readLong(primaryAt)));
        }
        return Optional.empty();
    }

    /** Whether a handler has begun and not ended. */
    static boolean isHandled(ProcessView view, long unwinder) {
        return view.readInt(unwinder - HANDLERS_BEFORE_UNWINDER) != 0;
    }

    /** One from {@code make_exception_ptr} has not been, when it is first thrown. */
    boolean wasCaught() {
        return view.readLong(object - UNWINDER_BYTES - Long.BYTES) != 0;
    }

    CxxType type() {
        return new CxxType(view, view.readLong(object - UNWINDER_BYTES - UNWINDER_AT));
    }

    /** What {@code what} returns, if that only hands out a text. For some plain types, the value. Else nothing. */
    String message() {
        return switch (type().mangled()) {
            case "PKc", "Pc" -> textAt(view.readLong(object));
            case "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", "Ss" -> textAt(view.readLong(object));
            case "i" -> String.valueOf(view.readInt(object));
            case "l", "x" -> String.valueOf(view.readLong(object));
            default ->
                type().base("St9exception", object)
                        .flatMap(base -> Getter.resultOf(view.readLong(view.readLong(base) + WHAT), base, view::read))
                        .map(this::textAt)
                        .orElse("");
        };
    }

    private String textAt(long address) {
        return view.readText(address, ProgramText.LONGEST_MESSAGE + 1);
    }

    /** The one that was being handled when {@code throw_with_nested} threw this. */
    Optional<CxxException> cause() {
        return type().base("St16nested_exception", object)
                .map(base -> view.readLong(base + Long.BYTES))
                .filter(view::isMapped)
                .map(nested -> new CxxException(view, nested));
    }
}
