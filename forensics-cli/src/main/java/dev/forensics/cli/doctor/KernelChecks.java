package dev.forensics.cli.doctor;

import dev.forensics.agent.Binaries;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.PageMap;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.linux.sys.Spawner;
import dev.forensics.x86.ptrace.Tracee;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tries each kernel feature for real, since a sandbox can forbid what the kernel's version promises. */
public final class KernelChecks {
    private static final int PR_SET_SYSCALL_USER_DISPATCH = 59;
    private static final int UFFD_USER_MODE_ONLY = 1;
    private static final long UFFDIO_API = 0xc018aa3fL;
    private static final long UFFD_API = 0xaa;
    private static final long UFFD_FEATURE_WP_ASYNC = 1 << 15;
    private static final String LONGER_PAUSES = "; every checkpoint copies all resident memory, with longer pauses";
    private static final String ALLOW_TRACING =
            "in the seccomp profile or SystemCallFilter=; in a container, add CAP_SYS_PTRACE";

    private KernelChecks() {}

    public static List<Finding> run() {
        List<Finding> findings = new ArrayList<>(List.of(version(System.getProperty("os.version", "")), dispatch()));
        findings.addAll(withChild());
        findings.addAll(List.of(yama(), userfaultfd(), pagemapScan()));
        return findings;
    }

    static Finding version(String release) {
        Matcher numbers = Pattern.compile("(\\d{1,4})\\.(\\d{1,3})").matcher(release);
        int version = numbers.lookingAt()
                ? Integer.parseInt(numbers.group(1)) * 1000 + Integer.parseInt(numbers.group(2))
                : 0;
        if (version >= 6007) {
            return Finding.ok("kernel", "Linux " + release);
        }
        String fix = "upgrade to Linux 6.7 or later";
        return version >= 5011
                ? Finding.warning("kernel", "Linux " + release + " is older than 6.7" + LONGER_PAUSES, fix)
                : Finding.failed("kernel", "Linux " + release + " is older than 5.11, and cannot record", fix);
    }

    private static Finding dispatch() {
        long result = Kernel.call(Call.PRCTL, PR_SET_SYSCALL_USER_DISPATCH);
        return result == 0
                ? Finding.ok("syscall-user-dispatch", "available")
                : Finding.failed(
                        "syscall-user-dispatch",
                        reason(result),
                        "use Linux 5.11 or later, and a sandbox that allows prctl");
    }

    /** The launcher, started from a memfd, waits for a go-ahead that never comes. */
    private static List<Finding> withChild() {
        List<Descriptor> sockets = Spawner.socketPair();
        try (Descriptor ours = sockets.get(0);
                Descriptor theirs = sockets.get(1)) {
            int pid;
            try (Descriptor launcher = Spawner.executable("forensics-launch", Binaries.LAUNCHER.read())) {
                List<String> arguments = List.of("forensics-launch", "hold", "0", "", "true");
                pid = Spawner.spawn(launcher, arguments, List.of(), Map.of(0, theirs.number()), null);
            } catch (ForensicsException e) {
                return List.of(
                        Finding.failed(
                                "memfd-exec",
                                String.valueOf(e.getMessage()),
                                "set vm.memfd_noexec to 0 or 1, and allow memfd_create"),
                        Finding.skipped("ptrace", "memfd-exec"),
                        Finding.skipped("pidfd-getfd", "memfd-exec"));
            }
            try {
                ours.awaitReadable(5000);
                return List.of(Finding.ok("memfd-exec", "available"), ptrace(pid), borrowing(pid));
            } finally {
                Kernel.call(Call.KILL, pid, Signals.SIGKILL);
                new Tracee(pid).await();
            }
        }
    }

    private static Finding ptrace(int child) {
        long result = new Tracee(child).seize(0);
        return result == 0
                ? Finding.ok("ptrace", "can trace a child")
                : Finding.failed("ptrace", "cannot trace a child: " + reason(result), "allow ptrace " + ALLOW_TRACING);
    }

    private static Finding borrowing(int child) {
        long result = Kernel.call(Call.PIDFD_OPEN, child, 0);
        if (result >= 0) {
            try (Descriptor handle = Descriptor.require(result, "open a process")) {
                result = Kernel.call(Call.PIDFD_GETFD, handle.number(), 0, 0);
                Descriptor.of(result).ifPresent(Descriptor::close);
            }
        }
        return result >= 0
                ? Finding.ok("pidfd-getfd", "available")
                : Finding.failed("pidfd-getfd", reason(result), "allow pidfd_open and pidfd_getfd " + ALLOW_TRACING);
    }

    private static Finding yama() {
        String scope = ProcFiles.kernelSetting("yama/ptrace_scope");
        if (scope.isEmpty()) {
            return Finding.ok("yama", "not in this kernel");
        }
        String detail = "kernel.yama.ptrace_scope is " + scope;
        if (scope.equals("3")) {
            return Finding.failed(
                    "yama", detail + ", which forbids ptrace", "set it to 2 or less in /etc/sysctl.d, and reboot");
        } else if (scope.equals("0") || mayTraceAnything()) {
            return Finding.ok("yama", detail);
        }
        return scope.equals("1")
                ? Finding.warning(
                        "yama",
                        detail + ": 'record' and 'run' work, but your own daemon cannot attach",
                        "use the system's daemon, which has CAP_SYS_PTRACE")
                : Finding.failed(
                        "yama",
                        detail + ", which reserves ptrace for root",
                        "run as root, or: sysctl kernel.yama.ptrace_scope=1");
    }

    private static boolean mayTraceAnything() {
        long sysPtrace = 1L << 19;
        return ProcFiles.field((int) ProcessHandle.current().pid(), "status", "CapEff").stream()
                .anyMatch(mask -> (Long.parseUnsignedLong(mask, 16) & sysPtrace) != 0);
    }

    private static Finding userfaultfd() {
        long result = Kernel.call(Call.USERFAULTFD, Descriptor.CLOSE_ON_EXEC | UFFD_USER_MODE_ONLY);
        if (result < 0) {
            return Finding.warning(
                    "userfaultfd",
                    reason(result) + LONGER_PAUSES,
                    "allow userfaultfd in the seccomp profile, on a kernel with CONFIG_USERFAULTFD");
        }
        try (Descriptor faults = Descriptor.require(result, "open a userfaultfd")) {
            NativeBuffer request = NativeBuffer.arguments(24);
            request.bytes().putLong(0, UFFD_API).putLong(8, UFFD_FEATURE_WP_ASYNC);
            return Kernel.call(Call.IOCTL, faults.number(), UFFDIO_API, request.address()) == 0
                    ? Finding.ok("userfaultfd", "has asynchronous write protection")
                    : Finding.warning(
                            "userfaultfd",
                            "lacks asynchronous write protection" + LONGER_PAUSES,
                            "upgrade to Linux 6.7 or later");
        }
    }

    private static Finding pagemapScan() {
        return PageMap.canScan()
                ? Finding.ok("pagemap-scan", "available")
                : Finding.warning("pagemap-scan", "not available" + LONGER_PAUSES, "upgrade to Linux 6.7 or later");
    }

    private static String reason(long result) {
        return Errno.describe((int) -result);
    }
}
