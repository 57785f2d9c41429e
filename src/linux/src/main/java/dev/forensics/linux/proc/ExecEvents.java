package dev.forensics.linux.proc;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntConsumer;

/**
 * Every exec on the machine, from the kernel's process connector. That takes CONFIG_PROC_EVENTS, the initial pid, user
 * and network namespaces, and before Linux 6.6 CAP_NET_ADMIN. Elsewhere a subscription may be ignored without an error,
 * so only the kernel's acknowledgement counts.
 */
public final class ExecEvents implements AutoCloseable {
    private static final int AF_NETLINK = 16;
    private static final int NETLINK_CONNECTOR = 11;
    private static final int DATAGRAMS_WITHOUT_BLOCKING = 2 | 0x800;
    private static final int ADDRESS_BYTES = 12;
    private static final int SOL_SOCKET = 1;
    private static final int SO_ATTACH_FILTER = 26;

    /** The connector's index, its value and its multicast group. */
    private static final int PROCESS_CONNECTOR = 1;

    private static final short MESSAGE_DONE = 3;
    private static final int LISTEN = 1;
    private static final int ACKNOWLEDGEMENT = 0;
    private static final int EXEC = 2;

    // A message is a struct nlmsghdr, a struct cn_msg, and then a request or a struct proc_event.
    private static final int TYPE_AT = 4;
    private static final int INDEX_AT = 16;
    private static final int VALUE_AT = 20;
    private static final int TICKET_AT = 28;
    private static final int LENGTH_AT = 32;
    private static final int PAYLOAD_AT = 36;
    private static final int ERROR_AT = 52;
    private static final int PROCESS_AT = 56;
    private static final int LONGEST_MESSAGE = 256;

    private static final int MOST_AT_ONCE = 1024;

    private final Descriptor socket;

    private ExecEvents(Descriptor socket) {
        this.socket = socket;
    }

    public static Optional<ExecEvents> open() {
        return Descriptor.of(Kernel.call(
                        Call.SOCKET,
                        AF_NETLINK,
                        DATAGRAMS_WITHOUT_BLOCKING | Descriptor.CLOSE_ON_EXEC,
                        NETLINK_CONNECTOR))
                .flatMap(socket -> {
                    NativeBuffer address = NativeBuffer.arguments(ADDRESS_BYTES);
                    address.bytes().putShort(0, (short) AF_NETLINK).putInt(8, PROCESS_CONNECTOR);
                    if (Kernel.call(Call.BIND, socket.number(), address.address(), ADDRESS_BYTES) != 0) {
                        socket.close();
                        return Optional.empty();
                    }
                    return subscribe(socket, ThreadLocalRandom.current().nextInt());
                });
    }

    /** Takes over the socket. The kernel answers within the write, if at all. */
    static Optional<ExecEvents> subscribe(Descriptor socket, int ticket) {
        ExecEvents events = new ExecEvents(socket);
        if (events.dropAllButExecs() && events.ask(ticket) && events.isAcknowledged(ticket)) {
            return Optional.of(events);
        }
        events.close();
        return Optional.empty();
    }

    /** So forks, threads and exits wake nobody. The connector's own filter is newer, and drops the acknowledgement. */
    private boolean dropAllButExecs() {
        int loadWord = 0x20;
        int jumpIfEqual = 0x15;
        int keepBytes = 0x06;
        long[] program = {
            instruction(loadWord, 0, PAYLOAD_AT),
            instruction(jumpIfEqual, 2, Integer.reverseBytes(EXEC)),
            instruction(jumpIfEqual, 1, ACKNOWLEDGEMENT),
            instruction(keepBytes, 0, 0),
            instruction(keepBytes, 0, LONGEST_MESSAGE)
        };
        int headerBytes = 2 * Long.BYTES;
        NativeBuffer filter = NativeBuffer.arguments(0);
        filter.bytes().putLong(0, program.length).putLong(Long.BYTES, filter.address() + headerBytes);
        for (int i = 0; i < program.length; i++) {
            filter.bytes().putLong(headerBytes + i * Long.BYTES, program[i]);
        }
        return Kernel.call(
                        Call.SETSOCKOPT, socket.number(), SOL_SOCKET, SO_ATTACH_FILTER, filter.address(), headerBytes)
                == 0;
    }

    private static long instruction(int code, int skippedIfTrue, int operand) {
        return code | (long) skippedIfTrue << Short.SIZE | (long) operand << Integer.SIZE;
    }

    private boolean ask(int ticket) {
        int length = PAYLOAD_AT + Integer.BYTES;
        NativeBuffer request = NativeBuffer.arguments(length);
        request.bytes()
                .putInt(0, length)
                .putShort(TYPE_AT, MESSAGE_DONE)
                .putInt(INDEX_AT, PROCESS_CONNECTOR)
                .putInt(VALUE_AT, PROCESS_CONNECTOR)
                .putInt(TICKET_AT, ticket)
                .putShort(LENGTH_AT, (short) Integer.BYTES)
                .putInt(PAYLOAD_AT, LISTEN);
        return Kernel.callToEnd(Call.WRITE, socket.number(), request.address(), length) == length;
    }

    private boolean isAcknowledged(int ticket) {
        ByteBuffer message = NativeBuffer.arguments(0).bytes();
        for (int i = 0; i < MOST_AT_ONCE && receive() > ERROR_AT; i++) {
            if (message.getInt(PAYLOAD_AT) == ACKNOWLEDGEMENT && message.getInt(TICKET_AT) == ticket + 1) {
                return message.getInt(ERROR_AT) == 0;
            }
        }
        return false;
    }

    private long receive() {
        return Kernel.callToEnd(
                Call.READ, socket.number(), NativeBuffer.arguments(0).address(), LONGEST_MESSAGE);
    }

    /** Readable while there are events. */
    public Descriptor descriptor() {
        return socket;
    }

    /** Gives the pids that are waiting. Those that came while the socket was full are lost. */
    public void drain(IntConsumer pids) {
        ByteBuffer message = NativeBuffer.arguments(0).bytes();
        for (int i = 0; i < MOST_AT_ONCE; i++) {
            long length = receive();
            if (length > PROCESS_AT && message.getInt(PAYLOAD_AT) == EXEC) {
                pids.accept(message.getInt(PROCESS_AT));
            } else if (length <= PROCESS_AT && length != -Errno.ENOBUFS) {
                break;
            }
        }
    }

    @Override
    public void close() {
        socket.close();
    }
}
