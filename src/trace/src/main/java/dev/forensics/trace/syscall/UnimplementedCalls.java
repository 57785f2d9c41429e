package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.refused;
import static dev.forensics.trace.syscall.SyscallNumbers.AFS_SYSCALL;
import static dev.forensics.trace.syscall.SyscallNumbers.CREATE_MODULE;
import static dev.forensics.trace.syscall.SyscallNumbers.EPOLL_CTL_OLD;
import static dev.forensics.trace.syscall.SyscallNumbers.EPOLL_WAIT_OLD;
import static dev.forensics.trace.syscall.SyscallNumbers.GETPMSG;
import static dev.forensics.trace.syscall.SyscallNumbers.GET_KERNEL_SYMS;
import static dev.forensics.trace.syscall.SyscallNumbers.GET_THREAD_AREA;
import static dev.forensics.trace.syscall.SyscallNumbers.LOOKUP_DCOOKIE;
import static dev.forensics.trace.syscall.SyscallNumbers.NFSSERVCTL;
import static dev.forensics.trace.syscall.SyscallNumbers.PUTPMSG;
import static dev.forensics.trace.syscall.SyscallNumbers.QUERY_MODULE;
import static dev.forensics.trace.syscall.SyscallNumbers.SECURITY;
import static dev.forensics.trace.syscall.SyscallNumbers.SET_THREAD_AREA;
import static dev.forensics.trace.syscall.SyscallNumbers.SYSCTL;
import static dev.forensics.trace.syscall.SyscallNumbers.TUXCALL;
import static dev.forensics.trace.syscall.SyscallNumbers.USELIB;
import static dev.forensics.trace.syscall.SyscallNumbers.VSERVER;

import dev.forensics.linux.abi.Errno;
import java.util.List;

/** Numbers that have a name, but no implementation in x86-64 Linux. */
final class UnimplementedCalls {
    private UnimplementedCalls() {}

    static List<Row> rows() {
        return List.of(
                absent(USELIB, "uselib()"),
                absent(SYSCTL, "_sysctl()"),
                absent(CREATE_MODULE, "create_module()"),
                absent(GET_KERNEL_SYMS, "get_kernel_syms()"),
                absent(QUERY_MODULE, "query_module()"),
                absent(NFSSERVCTL, "nfsservctl()"),
                absent(GETPMSG, "getpmsg()"),
                absent(PUTPMSG, "putpmsg()"),
                absent(AFS_SYSCALL, "afs_syscall()"),
                absent(TUXCALL, "tuxcall()"),
                absent(SECURITY, "security()"),
                absent(SET_THREAD_AREA, "set_thread_area()"),
                absent(GET_THREAD_AREA, "get_thread_area()"),
                absent(LOOKUP_DCOOKIE, "lookup_dcookie()"),
                absent(EPOLL_CTL_OLD, "epoll_ctl_old()"),
                absent(EPOLL_WAIT_OLD, "epoll_wait_old()"),
                absent(VSERVER, "vserver()"));
    }

    private static Row absent(int number, String signature) {
        return refused(number, signature, Errno.ENOSYS).note("Linux does not implement it either.");
    }
}
