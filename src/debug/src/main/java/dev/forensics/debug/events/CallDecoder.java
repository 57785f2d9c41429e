package dev.forensics.debug.events;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.syscall.Argument;
import dev.forensics.trace.syscall.Syscall;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.trace.syscall.SyscallTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes out a call from the types in its row of the system call table. */
record CallDecoder(RecordedCall call, DescriptorNames names, int mostBytes) {
    private static final int AT_FDCWD = -100;
    private static final int MOST_STRINGS = 32;
    private static final Set<Integer> RETURN_ADDRESSES =
            Set.of(SyscallNumbers.MMAP, SyscallNumbers.MREMAP, SyscallNumbers.BRK, SyscallNumbers.SHMAT);
    private static final Set<Integer> WRITE_TEXT =
            Set.of(SyscallNumbers.READLINK, SyscallNumbers.READLINKAT, SyscallNumbers.GETCWD, SyscallNumbers.GETRANDOM);
    private static final Set<Integer> WRITE_PAIRS =
            Set.of(SyscallNumbers.PIPE, SyscallNumbers.PIPE2, SyscallNumbers.SOCKETPAIR);

    /**
     * Also brings the descriptors' names up to date: arguments have the old ones, and the result the new.
     *
     * @param observed null if the call was replayed
     */
    DecodedEvent decode(EventHeader header, int stream, ObservedEvent.@Nullable Call observed) {
        Optional<Payload> payload = Payload.of(call, mostBytes);
        String arguments = IntStream.range(0, call.row().arguments().size())
                .mapToObj(index -> payload.filter(bytes -> bytes.argument() == index)
                        .map(Payload::quoted)
                        .orElseGet(() -> argument(index)))
                .collect(Collectors.joining(", "));
        Integer descriptor = call.descriptors().stream().findFirst().orElse(null);
        String name = descriptor == null ? null : names.of(descriptor);
        boolean hasReturned = observed == null || observed.hasReturned();
        String result = hasReturned ? result() : "?";
        if (hasReturned && names.follow(call)) {
            descriptor = (int) call.result();
            name = names.of(descriptor);
            result = names.label(descriptor);
        }
        String shortfall = payload.filter(
                        bytes -> observed != null && bytes.shown() < Math.min(bytes.length(), mostBytes))
                .map(bytes -> " [data cut: " + bytes.shown() + " of " + bytes.length() + " bytes were kept]")
                .orElse("");
        return new DecodedEvent(
                header.pid(),
                header.tid(),
                header.event(),
                header.timeNs(),
                "call",
                header.name(),
                header.name() + "(" + arguments + ") = " + result + shortfall,
                hasReturned ? call.result() : null,
                hasReturned && call.failed() ? Errno.name((int) -call.result()) : null,
                descriptor,
                name,
                payload.map(bytes -> bytes.isSent() ? "out" : "in").orElse(null),
                payload.map(Payload::quoted).orElse(null),
                payload.filter(bytes -> bytes.shown() < bytes.length()).isPresent(),
                stream == 0 ? null : stream,
                header.isObserved(),
                observed != null && hasReturned ? Long.valueOf(observed.durationNs()) : null,
                null);
    }

    /** Those of its arguments, and the one that it returned. */
    List<Integer> descriptorsOf(DecodedEvent decoded) {
        return Stream.concat(call.descriptors().stream(), Stream.ofNullable(decoded.fd()))
                .toList();
    }

    private String result() {
        if (call.failed()) {
            return "-1 " + Errno.name((int) -call.result()) + " (" + Errno.describe((int) -call.result()) + ")";
        }
        return RETURN_ADDRESSES.contains(call.number()) ? Quoting.hex(call.result()) : Long.toString(call.result());
    }

    private String argument(int index) {
        Argument argument = call.row().arguments().get(index);
        long value = call.arguments()[index];
        int low = (int) value;
        Syscall parent = SyscallTable.lookup(call.number()).orElse(call.row());
        if (!parent.name().equals(call.row().name()) && parent.selector().argument() == index) {
            return call.row().name();
        }
        return switch (argument.type()) {
            case FD -> names.label(low);
            case DIRFD -> low == AT_FDCWD ? "AT_FDCWD" : names.label(low);
            case PID, INT -> Integer.toString(low);
            case SIGNAL -> low == 0 ? "0" : Signals.name(low);
            case UINT -> Integer.toUnsignedString(low);
            case MODE -> low == 0 ? "0" : "0" + Integer.toOctalString(low);
            case FLAGS -> low == 0 ? "0" : Quoting.hex(Integer.toUnsignedLong(low));
            case LONG -> Long.toString(value);
            case SIZE -> Long.toUnsignedString(value);
            case HEX -> value == 0 ? "0" : Quoting.hex(value);
            case POINTER -> pointer(value);
            case PATH, STRING -> string(value);
            case STRINGS -> strings(value);
            case IN -> socketAddress(argument, index).orElseGet(() -> bytes(value, call.integer(index + 1)));
            case OUT -> socketAddress(argument, index).orElseGet(() -> written(index));
        };
    }

    private Optional<String> socketAddress(Argument argument, int index) {
        return argument.name().equals("address")
                ? call.socketAddress(index).map(name -> "{" + name + "}")
                : Optional.empty();
    }

    private String written(int index) {
        long address = call.arguments()[index];
        CallMemory memory = call.memory();
        if (call.failed() || address == 0 || !memory.has(address, 1)) {
            return pointer(address);
        } else if (call.number() == SyscallNumbers.CLOCK_GETTIME
                || (call.number() == SyscallNumbers.GETTIMEOFDAY && index == 0)) {
            return "{" + memory.readLong(address) + ", " + memory.readLong(address + Long.BYTES) + "}";
        } else if (WRITE_PAIRS.contains(call.number())) {
            return "[" + memory.readInt(address) + ", " + memory.readInt(address + Integer.BYTES) + "]";
        }
        return WRITE_TEXT.contains(call.number()) ? bytes(address, call.writtenAt(index)) : pointer(address);
    }

    private static String pointer(long address) {
        return address == 0 ? "NULL" : Quoting.hex(address);
    }

    private String bytes(long address, long length) {
        byte[] bytes = call.memory().read(address, (int) Math.max(0, Math.min(length, mostBytes)));
        return address == 0 || call.result() == -Errno.EFAULT
                ? pointer(address)
                : Quoting.quote(bytes, bytes.length < length);
    }

    private String string(long address) {
        byte[] bytes = call.memory().read(address, address == 0 ? 0 : RecordedCall.LONGEST_PATH);
        int readable = bytes.length;
        int length = 0;
        while (length < readable && bytes[length] != 0) {
            length++;
        }
        return readable <= 0 ? pointer(address) : Quoting.quote(Arrays.copyOf(bytes, length), length == readable);
    }

    private String strings(long address) {
        if (address != 0 && !call.memory().has(address, Long.BYTES)) {
            return pointer(address);
        }
        List<String> strings = new ArrayList<>();
        for (long at = address; address != 0 && call.memory().readLong(at) != 0; at += Long.BYTES) {
            if (strings.size() == MOST_STRINGS) {
                strings.add("...");
                break;
            }
            strings.add(string(call.memory().readLong(at)));
        }
        return strings.toString();
    }
}
