package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.SyscallNumbers.EPOLL_CREATE;
import static dev.forensics.trace.syscall.SyscallNumbers.EPOLL_CREATE1;
import static dev.forensics.trace.syscall.SyscallNumbers.EPOLL_CTL;
import static dev.forensics.trace.syscall.SyscallNumbers.EPOLL_PWAIT;
import static dev.forensics.trace.syscall.SyscallNumbers.EPOLL_PWAIT2;
import static dev.forensics.trace.syscall.SyscallNumbers.EPOLL_WAIT;
import static dev.forensics.trace.syscall.SyscallNumbers.POLL;
import static dev.forensics.trace.syscall.SyscallNumbers.PPOLL;
import static dev.forensics.trace.syscall.SyscallNumbers.PSELECT6;
import static dev.forensics.trace.syscall.SyscallNumbers.SELECT;

import java.util.List;

/** Calls that wait for descriptors. */
final class PollCalls {
    private PollCalls() {}

    static List<Row> rows() {
        return List.of(
                blocks(POLL, "poll(out fds, uint count, int timeout_ms)")
                        .array("fds", "count", Layout.POLLFD)
                        .evenOnFailure(),
                blocks(PPOLL, "ppoll(out fds, uint count, out timeout, pointer mask, size mask_size)")
                        .array("fds", "count", Layout.POLLFD)
                        .evenOnFailure()
                        .timeLeft("timeout", Layout.TIMESPEC)
                        .masksSignals("mask"),
                withSets(blocks(SELECT, "select(int count, out read, out write, out except, out timeout)"))
                        .timeLeft("timeout", Layout.TIMEVAL),
                withSets(blocks(
                                PSELECT6,
                                "pselect6(int count, out read, out write, out except, out timeout, pointer mask)"))
                        .timeLeft("timeout", Layout.TIMESPEC)
                        .masksSignalsIndirectly("mask"),
                plain(EPOLL_CREATE, "epoll_create(int size)"),
                plain(EPOLL_CREATE1, "epoll_create1(flags)"),
                plain(EPOLL_CTL, "epoll_ctl(fd epoll, int operation, fd, pointer event)"),
                blocks(EPOLL_WAIT, "epoll_wait(fd, out events, int count, int timeout_ms)")
                        .result("events", "count", Layout.EPOLL_EVENT),
                blocks(
                                EPOLL_PWAIT,
                                "epoll_pwait(fd, out events, int count, int timeout_ms, pointer mask, size mask_size)")
                        .result("events", "count", Layout.EPOLL_EVENT)
                        .masksSignals("mask"),
                blocks(
                                EPOLL_PWAIT2,
                                "epoll_pwait2(fd, out events, int count, pointer timeout, pointer mask, size mask_size)")
                        .result("events", "count", Layout.EPOLL_EVENT)
                        .masksSignals("mask"));
    }

    private static Row withSets(Row row) {
        return row.writes(Shape.BITS, "read", "count")
                .writes(Shape.BITS, "write", "count")
                .writes(Shape.BITS, "except", "count");
    }
}
