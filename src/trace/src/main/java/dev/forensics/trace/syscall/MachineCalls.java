package dev.forensics.trace.syscall;

import static dev.forensics.trace.syscall.Row.blocks;
import static dev.forensics.trace.syscall.Row.fallback;
import static dev.forensics.trace.syscall.Row.mayBlock;
import static dev.forensics.trace.syscall.Row.plain;
import static dev.forensics.trace.syscall.SyscallNumbers.ACCT;
import static dev.forensics.trace.syscall.SyscallNumbers.BPF;
import static dev.forensics.trace.syscall.SyscallNumbers.DELETE_MODULE;
import static dev.forensics.trace.syscall.SyscallNumbers.FINIT_MODULE;
import static dev.forensics.trace.syscall.SyscallNumbers.GETRANDOM;
import static dev.forensics.trace.syscall.SyscallNumbers.INIT_MODULE;
import static dev.forensics.trace.syscall.SyscallNumbers.IOPERM;
import static dev.forensics.trace.syscall.SyscallNumbers.IOPL;
import static dev.forensics.trace.syscall.SyscallNumbers.KEXEC_FILE_LOAD;
import static dev.forensics.trace.syscall.SyscallNumbers.KEXEC_LOAD;
import static dev.forensics.trace.syscall.SyscallNumbers.PERF_EVENT_OPEN;
import static dev.forensics.trace.syscall.SyscallNumbers.REBOOT;
import static dev.forensics.trace.syscall.SyscallNumbers.SETDOMAINNAME;
import static dev.forensics.trace.syscall.SyscallNumbers.SETHOSTNAME;
import static dev.forensics.trace.syscall.SyscallNumbers.SYSINFO;
import static dev.forensics.trace.syscall.SyscallNumbers.SYSLOG;
import static dev.forensics.trace.syscall.SyscallNumbers.UNAME;
import static dev.forensics.trace.syscall.SyscallNumbers.UPROBE;
import static dev.forensics.trace.syscall.SyscallNumbers.URETPROBE;
import static dev.forensics.trace.syscall.SyscallNumbers.VHANGUP;

import java.util.List;

/** Calls about the machine and its kernel. */
final class MachineCalls {
    private static final String PORT_LIMIT = "What the program reads from a port is not recorded.";

    private MachineCalls() {}

    static List<Row> rows() {
        return List.of(
                plain(UNAME, "uname(out names)").fixed("names", Layout.UTSNAME),
                plain(SYSINFO, "sysinfo(out info)").fixed("info", Layout.SYSINFO),
                plain(GETRANDOM, "getrandom(out buffer, size count, flags)").result("buffer", "count"),
                plain(SETHOSTNAME, "sethostname(in name, int length)"),
                plain(SETDOMAINNAME, "setdomainname(in name, int length)"),
                plain(SYSLOG, "syslog(int action, pointer buffer, int size)").variants("action", logReaders()),
                plain(ACCT, "acct(path)"),
                mayBlock(VHANGUP, "vhangup()"),
                blocks(REBOOT, "reboot(flags magic, flags second_magic, flags command, pointer argument)"),
                plain(IOPL, "iopl(uint level)").partial(PORT_LIMIT),
                plain(IOPERM, "ioperm(size first, size count, int enable)").partial(PORT_LIMIT),
                blocks(INIT_MODULE, "init_module(in image, size, string parameters)"),
                blocks(FINIT_MODULE, "finit_module(fd, string parameters, flags)"),
                blocks(DELETE_MODULE, "delete_module(string name, flags)"),
                blocks(KEXEC_LOAD, "kexec_load(pointer entry, size count, pointer segments, hex flags)"),
                blocks(
                        KEXEC_FILE_LOAD,
                        "kexec_file_load(fd kernel, fd initrd, size length, string command_line, hex flags)"),
                fallback(BPF, "bpf(int command, pointer attributes, uint size)"),
                fallback(PERF_EVENT_OPEN, "perf_event_open(pointer attributes, pid, int cpu, int group, flags)")
                        .note("Counters that are read through a mapping or with RDPMC are not recorded."),
                fallback(URETPROBE, "uretprobe()")
                        .note("From the kernel's probe trampoline it is made in place, and is no event."),
                fallback(UPROBE, "uprobe()")
                        .note("From the kernel's probe trampoline it is made in place, and is no event."));
    }

    private static List<Row> logReaders() {
        return List.of(
                blocks(2, "SYSLOG_ACTION_READ(out buffer, int size)").result("buffer", "size"),
                plain(3, "SYSLOG_ACTION_READ_ALL(out buffer, int size)").result("buffer", "size"),
                plain(4, "SYSLOG_ACTION_READ_CLEAR(out buffer, int size)").result("buffer", "size"));
    }
}
