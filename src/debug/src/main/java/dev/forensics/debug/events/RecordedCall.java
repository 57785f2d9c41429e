package dev.forensics.debug.events;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.SocketName;
import dev.forensics.trace.syscall.ArgumentType;
import dev.forensics.trace.syscall.Syscall;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A call that has just been replayed, or one that was observed, with what it read and wrote. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record RecordedCall(Syscall row, long[] arguments, long result, CallMemory memory) {
    static final int ARGUMENTS = 6;
    static final int LONGEST_PATH = 4096;
    private static final int ADDRESS_BYTES = 128;

    boolean failed() {
        return Kernel.isError(result);
    }

    int number() {
        return row.number();
    }

    int integer(int argument) {
        return (int) arguments[argument];
    }

    /** Three dots follow if its end is not known. */
    String path(int argument) {
        String[] parts =
                new String(memory.read(arguments[argument], LONGEST_PATH), StandardCharsets.UTF_8).split("\0", 2);
        return parts.length == 2 ? parts[0] : parts[0] + "...";
    }

    /** How many bytes the kernel wrote at an argument. */
    long writtenAt(int argument) {
        return memory.writtenAt(arguments[argument]);
    }

    /** The socket address at an argument, whichever way it went. Its length is in the next argument. */
    Optional<String> socketAddress(int argument) {
        long length =
                row.arguments().get(argument).type() == ArgumentType.IN ? integer(argument + 1) : writtenAt(argument);
        return SocketName.format(memory.read(arguments[argument], (int) Math.max(0, Math.min(length, ADDRESS_BYTES))));
    }

    List<Integer> descriptors() {
        return IntStream.range(0, row.arguments().size())
                .filter(index -> row.arguments().get(index).type() == ArgumentType.FD)
                .mapToObj(this::integer)
                .toList();
    }
}
