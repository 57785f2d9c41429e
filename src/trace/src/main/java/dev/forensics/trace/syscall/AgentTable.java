package dev.forensics.trace.syscall;

import dev.forensics.linux.abi.Errno;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * The table as the agent reads it: little-endian rows, the first 512 indexed by call number, then the subcommands. The
 * variants of one row are adjacent. A number without a call has a row that takes the fallback with six arguments.
 *
 * <pre>
 * row, 64 bytes                                         output, 8 bytes
 *  0 u8  handling            8 u16 first_variant         0 u8  shape (0 ends the list)
 *  1 u8  argument_count     10 u16 variant_count         1 u8  argument
 *  2 u16 flags              12 u32 selector_mask         2 u8  count_argument
 *  4 u8  selector_argument  16 u32 selector_value        3 u8  flags
 *  5 u8  mask_argument      20 u8  string_arguments      4 u16 size
 *  6 u8  descriptor_arg.    21 u8  input_arguments       6 u16 extra
 *  7 u8  error              24 output[5]
 * </pre>
 */
public final class AgentTable {
    public static final int ROW_BYTES = 64;
    public static final int NUMBERED_ROWS = SyscallTable.NUMBER_LIMIT;
    public static final int MAX_OUTPUTS = 5;
    public static final int MAX_BYTES = 64 * 1024;

    private static final int ARGUMENT_COUNT_OFFSET = 1;
    private static final byte ALL_ARGUMENTS = 6;

    private final ByteBuffer buffer = ByteBuffer.allocate(MAX_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private final Function<Syscall, Handling> handlingOf;
    private int rowCount = NUMBERED_ROWS;

    private AgentTable(Function<Syscall, Handling> handlingOf) {
        this.handlingOf = handlingOf;
    }

    /** Encodes the table. With {@code allowAsynchronousInterfaces}, io_uring and AIO are executed, not refused. */
    public static byte[] encode(boolean allowAsynchronousInterfaces) {
        return new AgentTable(row ->
                        row.isAsynchronousIo() && !allowAsynchronousInterfaces ? Handling.REFUSED : row.handling())
                .encodeAll();
    }

    /** For a process that is only ever observed. */
    public static byte[] encodeForObserving() {
        return new AgentTable(Syscall::observedHandling).encodeAll();
    }

    private byte[] encodeAll() {
        for (int number = 0; number < NUMBERED_ROWS; number++) {
            buffer.put(number * ROW_BYTES + ARGUMENT_COUNT_OFFSET, ALL_ARGUMENTS);
        }
        for (Syscall call : SyscallTable.all()) {
            putRow(call.number(), call);
        }
        return Arrays.copyOf(buffer.array(), rowCount * ROW_BYTES);
    }

    private void putRow(int index, Syscall row) {
        List<Syscall> variants = row.variants();
        int firstVariant = variants.isEmpty() ? 0 : rowCount;
        rowCount += variants.size();
        Handling handling = handlingOf.apply(row);
        buffer.position(index * ROW_BYTES)
                .put((byte) handling.code())
                .put((byte) row.arguments().size())
                .putShort((short) flagBits(row))
                .put((byte) row.selector().argument())
                .put((byte) row.maskArgument())
                .put((byte) row.descriptorArgument())
                .put((byte) (handling == Handling.REFUSED ? errorOf(row) : 0))
                .putShort((short) firstVariant)
                .putShort((short) variants.size())
                .putInt(row.selector().mask())
                .putInt(row.selectorValue())
                .put(argumentBits(row, Set.of(ArgumentType.PATH, ArgumentType.STRING)))
                .put(argumentBits(row, Set.of(ArgumentType.IN)))
                .putShort((short) 0);
        for (Output output : row.outputs()) {
            putOutput(output);
        }
        for (int i = 0; i < variants.size(); i++) {
            putRow(firstVariant + i, variants.get(i));
        }
    }

    private static int errorOf(Syscall refused) {
        return refused.isAsynchronousIo() ? Errno.ENOSYS : refused.error();
    }

    /** Those that an observed call keeps the content of. What is sent is kept as an output. */
    private static byte argumentBits(Syscall row, Set<ArgumentType> types) {
        return (byte) IntStream.range(0, row.arguments().size())
                .filter(index -> types.contains(row.arguments().get(index).type()))
                .filter(index -> row.outputs().stream().noneMatch(output -> output.argument() == index))
                .map(index -> 1 << index)
                .sum();
    }

    private void putOutput(Output output) {
        buffer.put((byte) output.shape().code())
                .put((byte) output.argument())
                .put((byte) output.countArgument())
                .put((byte) flagBits(output))
                .putShort((short) output.size())
                .putShort((short) output.extra());
    }

    private static int flagBits(Output output) {
        int bits = 0;
        for (OutputFlag flag : output.flags()) {
            bits |= flag.code();
        }
        return bits;
    }

    private static int flagBits(Syscall row) {
        int bits = 0;
        for (RowFlag flag : row.flags()) {
            bits |= flag.code();
        }
        return bits;
    }
}
