package dev.forensics.report.language.rust;

import dev.forensics.report.language.dwarf.ValueText;
import dev.forensics.report.process.ProcessView;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.List;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/**
 * What memory says about a panic in progress. The function that calls the panic hook keeps the hook's argument in its
 * frame: a {@code &dyn Any} that points into its caller's frame, beside a pointer to the static location. The unwinder
 * gets an exception that ends with the boxed payload.
 *
 * <pre>
 * table of a dyn Any: | drop:8 | size:8 | alignment:8 | type_id:8 |
 * location:           | file:8 | its length:8 | line:4 | column:4 |
 * </pre>
 */
final class RustPanic {
    static final String OTHER_PAYLOAD = "Box<dyn Any>";

    /** "MOZ\0RUST", which versions store in either order. */
    private static final List<Long> EXCEPTION_CLASSES = List.of(0x4d4f5a0052555354L, 0x54535552005a4f4dL);

    private static final int UNWINDER_BYTES = 32;
    private static final int LARGEST_EXCEPTION = 96;
    private static final int MOST_FRAMES = 24;
    private static final int LARGEST_FRAME = 1024;
    private static final int LONGEST_PATH = 4096;

    /** From the payload to the location: the nearest first, within the hook's argument. */
    private static final long[] NEIGHBOURS = {16, -8, 24, -16};

    record Location(String file, int line) {}

    /** {@code address} is that of the value. */
    record Payload(long address, String message) {}

    /** @param level of the frame that holds it */
    record HookArgument(int level, Payload payload, Location location) {}

    private final ProcessView view;
    private final ValueText text;

    RustPanic(ProcessView view) {
        this.view = view;
        text = new ValueText(view);
    }

    /** Empty for another language's. */
    Optional<Payload> ofException(long exception) {
        return LongStream.iterate(UNWINDER_BYTES, at -> at < LARGEST_EXCEPTION, at -> at + Long.BYTES)
                .filter(at -> EXCEPTION_CLASSES.contains(view.readLong(exception)))
                .mapToObj(at -> payloadAt(exception + at))
                .flatMap(Optional::stream)
                .findFirst();
    }

    /** Empty if the hook was not called, as it is not for {@code resume_unwind}. */
    Optional<HookArgument> onStack(List<FrameRegisters> frames) {
        Optional<HookArgument> found = Optional.empty();
        for (int level = 0; found.isEmpty() && level < MOST_FRAMES && level + 2 < frames.size(); level++) {
            long start = frames.get(level).sp();
            long caller = frames.get(level + 1).sp();
            long callerEnd = frames.get(level + 2).sp();
            found = callerEnd - start < LARGEST_FRAME ? between(level, start, caller, at -> caller, callerEnd) : found;
        }
        return found;
    }

    /**
     * For a stack that cannot be unwound from there. Such a program was built to abort at its first panic, so what looks
     * like the hook's argument is not left over from an earlier one.
     */
    Optional<HookArgument> above(int level, FrameRegisters last) {
        return between(
                level, last.sp(), last.sp() + LARGEST_FRAME, at -> at + 2L * Long.BYTES, last.sp() + LARGEST_FRAME);
    }

    private Optional<HookArgument> between(
            int level, long start, long end, LongUnaryOperator lowestValue, long valuesEnd) {
        return LongStream.iterate(start, at -> at < end, at -> at + Long.BYTES)
                .filter(at -> view.readLong(at) >= lowestValue.applyAsLong(at) && view.readLong(at) < valuesEnd)
                .mapToObj(at -> payloadAt(at)
                        .flatMap(payload -> locationBeside(at).map(place -> new HookArgument(level, payload, place))))
                .flatMap(Optional::stream)
                .findFirst();
    }

    private Optional<Location> locationBeside(long payload) {
        return LongStream.of(NEIGHBOURS)
                .mapToObj(distance -> locationAt(view.readLong(payload + distance)))
                .flatMap(Optional::stream)
                .findFirst();
    }

    private Optional<Payload> payloadAt(long pointer) {
        long value = view.readLong(pointer);
        long table = view.readLong(pointer + 8);
        long size = view.readLong(table + 8);
        boolean isTable = isStatic(table)
                && Long.bitCount(view.readLong(table + 16)) == 1
                && size >= 0
                && size <= Integer.MAX_VALUE
                && view.moduleAt(view.readLong(table + 24)).isPresent();
        if (!isTable || value == 0) {
            return Optional.empty();
        }
        Optional<String> message = size == 2 * Long.BYTES
                ? textOf(view.readLong(value), view.readLong(value + 8))
                        .filter(found -> isStatic(view.readLong(value)) || found.isEmpty())
                : size == 3 * Long.BYTES ? stringAt(value) : Optional.empty();
        return Optional.of(new Payload(value, message.orElse(OTHER_PAYLOAD)));
    }

    /** The length is last, and the pointer and the capacity come in either order. */
    private Optional<String> stringAt(long string) {
        long first = view.readLong(string);
        long second = view.readLong(string + 8);
        long length = view.readLong(string + 16);
        long start = Math.max(first, second);
        return length <= Math.min(first, second) ? textOf(start, length) : Optional.empty();
    }

    private Optional<String> textOf(long start, long length) {
        return start == 0 ? Optional.empty() : text.text(start, length);
    }

    private Optional<Location> locationAt(long address) {
        long file = view.readLong(address);
        long length = view.readLong(address + 8);
        int line = view.readInt(address + 16);
        int column = view.readInt(address + 20);
        return isStatic(address)
                        && isStatic(file)
                        && length > 0
                        && length < LONGEST_PATH
                        && line > 0
                        && column > 0
                        && column < 1 << 16
                ? text.text(file, length)
                        .filter(path -> path.chars().noneMatch(Character::isISOControl))
                        .map(path -> new Location(path, line))
                : Optional.empty();
    }

    private boolean isStatic(long address) {
        return view.mappingAt(address)
                .filter(mapping -> mapping.kind() == Mapping.Kind.FILE)
                .isPresent();
    }
}
