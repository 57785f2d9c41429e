package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A process's requests, and their answers (see mailbox.h). Both lie in its private memory, where no other process can
 * read or forge them. The slot in the arena only says when to look.
 */
public record Mailbox(ProcessMemory memory, ProcessSlot slot) {
    private static final long ADDRESS = AgentMemory.LOCAL + Abi.LOCAL_AT_MAILBOX;

    /** What a thread is waiting for. {@code ticket} tells it from the process's later requests. */
    public record Request(int ticket, int kind, int thread, long first, long second, long third) {
        /** The address of the asking thread's block. */
        public long threadBlock() {
            return Abi.THREADS_START + (long) thread * Abi.THREAD_BLOCK_BYTES;
        }
    }

    public @Nullable Request request() {
        int ticket = slot.postedTicket();
        if (ticket == 0) {
            return null;
        }
        ByteBuffer box = read();
        if (!isOpen(box, ticket)) {
            return null;
        }
        return new Request(
                ticket,
                box.getInt(Abi.MAILBOX_AT_REQUEST),
                Integer.remainderUnsigned(box.getInt(Abi.MAILBOX_AT_THREAD), Abi.MAX_THREADS),
                box.getLong(Abi.MAILBOX_AT_ARGUMENTS),
                box.getLong(Abi.MAILBOX_AT_ARGUMENTS + Long.BYTES),
                box.getLong(Abi.MAILBOX_AT_ARGUMENTS + 2 * Long.BYTES));
    }

    private ByteBuffer read() {
        return memory.readBuffer(ADDRESS, Abi.MAILBOX_SIZE);
    }

    private static boolean isOpen(ByteBuffer box, int ticket) {
        return box.getInt(Abi.MAILBOX_AT_TICKET) == ticket && box.getInt(Abi.MAILBOX_AT_ANSWERED_TICKET) != ticket;
    }

    /** False once it is answered, or the thread has given up and run on, so that what was read of it may be stale. */
    public boolean isWaitingFor(Request request) {
        return isOpen(read(), request.ticket);
    }

    /** Only the first answer to a request counts. */
    public void answer(Request request, int answer, long value) {
        if (isWaitingFor(request)) {
            memory.write(
                    ADDRESS + Abi.MAILBOX_AT_VALUE,
                    ProcessMemory.littleEndian(Long.BYTES + Integer.BYTES)
                            .putLong(value)
                            .putInt(answer)
                            .array());
            memory.writeInt(ADDRESS + Abi.MAILBOX_AT_ANSWERED_TICKET, request.ticket);
            slot.announceAnswer(request.ticket);
        }
    }
}
