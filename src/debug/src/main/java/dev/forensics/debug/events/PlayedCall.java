package dev.forensics.debug.events;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.SocketName;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.syscall.ArgumentType;
import dev.forensics.trace.syscall.Syscall;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A call that has just been replayed, while the process's memory still holds what it read and wrote. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record PlayedCall(Syscall row, long[] arguments, long result, List<EventCursor.Effect> effects, ProcessMemory memory) {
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

    String path(int argument) {
        return memory.readString(arguments[argument], LONGEST_PATH);
    }

    long addressOf(EventCursor.Effect effect) {
        return effect.argument() < 0 ? effect.address() : arguments[effect.argument()];
    }

    /** How many bytes the kernel wrote at an argument. */
    long writtenAt(int argument) {
        return effects.stream()
                .filter(effect -> !effect.sent() && addressOf(effect) == arguments[argument])
                .mapToLong(EventCursor.Effect::length)
                .findFirst()
                .orElse(0);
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
