package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.Row.special;
import static dev.forensics.trace.syscall.SyscallNumbers.GETCPU;
import static dev.forensics.trace.syscall.SyscallNumbers.GETPRIORITY;
import static dev.forensics.trace.syscall.SyscallNumbers.IOPRIO_GET;
import static dev.forensics.trace.syscall.SyscallNumbers.IOPRIO_SET;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_GETAFFINITY;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_GETATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_GETPARAM;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_GETSCHEDULER;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_GET_PRIORITY_MAX;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_GET_PRIORITY_MIN;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_RR_GET_INTERVAL;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_SETAFFINITY;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_SETATTR;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_SETPARAM;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_SETSCHEDULER;
import static dev.forensics.trace.syscall.SyscallNumbers.SCHED_YIELD;
import static dev.forensics.trace.syscall.SyscallNumbers.SETPRIORITY;

import java.util.List;

/** Calls about where and when threads run. */
final class SchedulingCalls {
    private SchedulingCalls() {}

    static List<Row> rows() {
        return List.of(
                blocks(SCHED_YIELD, "sched_yield()"),
                special(GETCPU, "getcpu(out cpu, out node)")
                        .fixed("cpu", Layout.INT)
                        .fixed("node", Layout.INT),
                plain(GETPRIORITY, "getpriority(int which, int who)"),
                plain(SETPRIORITY, "setpriority(int which, int who, int priority)"),
                plain(IOPRIO_GET, "ioprio_get(int which, int who)"),
                plain(IOPRIO_SET, "ioprio_set(int which, int who, int priority)"),
                plain(SCHED_SETPARAM, "sched_setparam(pid, pointer parameters)"),
                plain(SCHED_GETPARAM, "sched_getparam(pid, out parameters)").fixed("parameters", Layout.INT),
                plain(SCHED_SETSCHEDULER, "sched_setscheduler(pid, int policy, pointer parameters)"),
                plain(SCHED_GETSCHEDULER, "sched_getscheduler(pid)"),
                plain(SCHED_GET_PRIORITY_MAX, "sched_get_priority_max(int policy)"),
                plain(SCHED_GET_PRIORITY_MIN, "sched_get_priority_min(int policy)"),
                plain(SCHED_RR_GET_INTERVAL, "sched_rr_get_interval(pid, out interval)")
                        .fixed("interval", Layout.TIMESPEC),
                plain(SCHED_SETAFFINITY, "sched_setaffinity(pid, uint size, pointer cpus)"),
                plain(SCHED_GETAFFINITY, "sched_getaffinity(pid, uint size, out cpus)")
                        .result("cpus", "size"),
                // With E2BIG the kernel writes the size that it knows into the first field.
                plain(SCHED_SETATTR, "sched_setattr(pid, out attributes, flags)")
                        .fixed("attributes", Layout.INT)
                        .evenOnFailure()
                        .ifWritable(),
                plain(SCHED_GETATTR, "sched_getattr(pid, out attributes, uint size, flags)")
                        .array("attributes", "size", Layout.BYTE));
    }
}
