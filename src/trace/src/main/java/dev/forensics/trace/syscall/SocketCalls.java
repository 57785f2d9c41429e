package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.SyscallNumbers.ACCEPT;
import static dev.forensics.trace.syscall.SyscallNumbers.ACCEPT4;
import static dev.forensics.trace.syscall.SyscallNumbers.BIND;
import static dev.forensics.trace.syscall.SyscallNumbers.CONNECT;
import static dev.forensics.trace.syscall.SyscallNumbers.GETPEERNAME;
import static dev.forensics.trace.syscall.SyscallNumbers.GETSOCKNAME;
import static dev.forensics.trace.syscall.SyscallNumbers.GETSOCKOPT;
import static dev.forensics.trace.syscall.SyscallNumbers.LISTEN;
import static dev.forensics.trace.syscall.SyscallNumbers.RECVFROM;
import static dev.forensics.trace.syscall.SyscallNumbers.RECVMMSG;
import static dev.forensics.trace.syscall.SyscallNumbers.RECVMSG;
import static dev.forensics.trace.syscall.SyscallNumbers.SENDMMSG;
import static dev.forensics.trace.syscall.SyscallNumbers.SENDMSG;
import static dev.forensics.trace.syscall.SyscallNumbers.SENDTO;
import static dev.forensics.trace.syscall.SyscallNumbers.SETSOCKOPT;
import static dev.forensics.trace.syscall.SyscallNumbers.SHUTDOWN;
import static dev.forensics.trace.syscall.SyscallNumbers.SOCKET;
import static dev.forensics.trace.syscall.SyscallNumbers.SOCKETPAIR;

import java.util.List;

/** Calls on sockets. */
final class SocketCalls {
    private SocketCalls() {}

    static List<Row> rows() {
        return List.of(
                plain(SOCKET, "socket(int domain, flags type, int protocol)").flag(RowFlag.RETURNS_SOCKET),
                plain(SOCKETPAIR, "socketpair(int domain, flags type, int protocol, out fds)")
                        .fixed("fds", Layout.INT_PAIR)
                        .evenOnFailure(),
                plain(BIND, "bind(fd, in address, int length)"),
                plain(LISTEN, "listen(fd, int backlog)"),
                mayBlock(CONNECT, "connect(fd, in address, int length)"),
                mayBlock(ACCEPT, "accept(fd, out address, out length)")
                        .lengthPointer("address", "length")
                        .flag(RowFlag.RETURNS_SOCKET),
                mayBlock(ACCEPT4, "accept4(fd, out address, out length, flags)")
                        .lengthPointer("address", "length")
                        .flag(RowFlag.RETURNS_SOCKET),
                plain(SHUTDOWN, "shutdown(fd, int how)").flag(RowFlag.TAKES_LONG),
                plain(GETSOCKNAME, "getsockname(fd, out address, out length)").lengthPointer("address", "length"),
                plain(GETPEERNAME, "getpeername(fd, out address, out length)").lengthPointer("address", "length"),
                mayBlock(RECVFROM, "recvfrom(fd, out buffer, size count, flags, out address, out length)")
                        .result("buffer", "count")
                        .lengthPointer("address", "length"),
                mayBlock(RECVMSG, "recvmsg(fd, out message, flags)").writes(Shape.MSGHDR, "message"),
                mayBlock(RECVMMSG, "recvmmsg(fd, out messages, uint count, flags, out timeout)")
                        .writes(Shape.MMSGHDR, "messages", "count")
                        .fixed("timeout", Layout.TIMESPEC),
                mayBlock(SENDTO, "sendto(fd, in buffer, size count, flags, in address, int length)")
                        .sends(Shape.SENT, "buffer", "count"),
                mayBlock(SENDMSG, "sendmsg(fd, pointer message, flags)").sends(Shape.SENT_MSGHDR, "message"),
                mayBlock(SENDMMSG, "sendmmsg(fd, out messages, uint count, flags)")
                        .sends(Shape.SENT_MMSGHDR, "messages", "count"),
                plain(SETSOCKOPT, "setsockopt(fd, int level, int option, in value, int length)")
                        .variants("level", SocketOptionCommands.setLevels()),
                plain(GETSOCKOPT, "getsockopt(fd, int level, int option, out value, out length)")
                        .lengthPointer("value", "length")
                        .variants("level", SocketOptionCommands.getLevels()));
    }
}
