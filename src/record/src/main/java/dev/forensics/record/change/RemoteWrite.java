package dev.forensics.record.change;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A call that has the kernel write to the memory of a process, which may be the caller.
 *
 * @param task the id by which the call names a thread of that process, in some pid namespace
 * @param parts in the order in which they are written
 * @param returnsCount whether the call's result is the number of bytes
 */
record RemoteWrite(int task, List<Part> parts, boolean returnsCount) {
    private static final Pattern MEMORY_FILE = Pattern.compile("/(\\d{1,9})(/task/\\d+)?/mem( \\(deleted\\))?$");
    private static final int IOVEC_BYTES = 16;
    private static final int MOST_VECTORS = 1024;
    private static final long LONGEST_WRITE = Integer.MAX_VALUE;

    record Part(long address, long length) {}

    /** Before the call. Empty if its descriptor only looked like a process's memory. */
    static Optional<RemoteWrite> decode(RecordedProcess writer, Registers registers) {
        int number = registers.callNumber();
        long[] a = new long[5];
        for (int index = 0; index < a.length; index++) {
            a[index] = registers.callArgument(index);
        }
        return switch (number) {
            case SyscallNumbers.PTRACE ->
                Optional.of(new RemoteWrite((int) a[1], List.of(new Part(a[2], Long.BYTES)), false));
            case SyscallNumbers.PROCESS_VM_WRITEV ->
                Optional.of(new RemoteWrite((int) a[0], readVectors(writer, a[3], a[4]), true));
            default -> throughFile(writer, number, a);
        };
    }

    private static Optional<RemoteWrite> throughFile(RecordedProcess writer, int number, long[] a) {
        int descriptor = (int) a[0];
        Matcher name = MEMORY_FILE.matcher(ProcFiles.link(writer.pid, "fd/" + descriptor));
        List<String> position = ProcFiles.field(writer.pid, "fdinfo/" + descriptor, "pos");
        if (!name.find() || position.isEmpty()) {
            return Optional.empty();
        }
        boolean hasOffset = number != SyscallNumbers.WRITE && number != SyscallNumbers.WRITEV && a[3] != -1;
        long length = number == SyscallNumbers.WRITE || number == SyscallNumbers.PWRITE64
                ? limited(a[2])
                : readVectors(writer, a[1], a[2]).stream()
                        .mapToLong(Part::length)
                        .sum();
        Part whole = new Part(hasOffset ? a[3] : Long.parseLong(position.get(0)), length);
        return Optional.of(new RemoteWrite(Integer.parseInt(name.group(1)), List.of(whole), true));
    }

    private static long limited(long length) {
        return length < 0 ? LONGEST_WRITE : Math.min(length, LONGEST_WRITE);
    }

    private static List<Part> readVectors(RecordedProcess writer, long address, long count) {
        ByteBuffer vectors =
                writer.memory.readBuffer(address, (int) Math.min(limited(count), MOST_VECTORS) * IOVEC_BYTES);
        List<Part> parts = new ArrayList<>();
        while (vectors.hasRemaining()) {
            parts.add(new Part(vectors.getLong(), limited(vectors.getLong())));
        }
        return parts;
    }

    /** What the call may have changed. One that faults in its source does not say how far it got. */
    RangeSet written(long result) {
        long left = result == -Errno.EFAULT || (result == 0 && !returnsCount) ? LONGEST_WRITE : Math.max(0, result);
        RangeSet all = RangeSet.EMPTY;
        for (Part part : parts) {
            long length = Math.min(part.length, left);
            all = all.union(AgentMemory.PROGRAM_ADDRESSES.within(part.address, part.address + length));
            left -= length;
        }
        return all;
    }
}
