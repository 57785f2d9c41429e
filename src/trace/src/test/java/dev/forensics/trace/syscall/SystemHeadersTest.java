package dev.forensics.trace.syscall;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.abi.Signals;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Has the C compiler compare the table with the system's headers. A difference is a failed static assertion. */
class SystemHeadersTest {
    private static final String TYPE_HEADERS = """
            asm/signal.h asm/siginfo.h asm/stat.h asm/statfs.h asm/termbits.h asm/termios.h linux/aio_abi.h
            linux/capability.h linux/eventpoll.h linux/fcntl.h linux/fs.h linux/io_uring.h linux/mqueue.h linux/msg.h
            linux/poll.h linux/resource.h linux/seccomp.h linux/sem.h linux/shm.h linux/stat.h linux/sysinfo.h
            linux/time.h linux/times.h linux/timex.h linux/utsname.h sys/user.h""";

    private static final String CODE_HEADERS = """
            sys/socket.h netinet/in.h netinet/tcp.h asm/ioctls.h asm/prctl.h asm/termbits.h linux/fcntl.h
            linux/fiemap.h linux/fs.h linux/futex.h linux/if_packet.h linux/mman.h linux/msg.h linux/netlink.h
            linux/prctl.h linux/ptrace.h linux/random.h linux/seccomp.h linux/sem.h linux/shm.h linux/sockios.h
            linux/userfaultfd.h linux/vt.h sys/resource.h time.h""";

    /** Subcommands that are newer than the headers of Linux 6.1, or that the headers above do not define. */
    private static final String MAY_BE_UNDEFINED = "ARCH_(CET|SHSTK|ENABLE)_.*|F_(DUPFD|CREATED)_QUERY|MADV_GUARD_.*"
            + "|PR_.ET_(MDWE|MEMORY_MERGE|AUXV)|SYSLOG_ACTION_.*|(IP6?|ARP|EB)T_SO_.*|IPV6_FLOWLABEL_MGR"
            + "|TCP_AO_GET_KEYS|USERFAULTFD_IOC_NEW|XFEATURE_XTILEDATA|FUTEX_UNLOCK_PI_LIST.*|no id for the parent";

    @TempDir
    Path directory;

    @Test
    void everyCallInTheHeadersHasItsNumber() throws Exception {
        Files.writeString(directory.resolve("numbers.c"), includes("asm/unistd.h"));
        List<String[]> definitions = ProbePrograms.run(directory, List.of("gcc", "-E", "-dM", "numbers.c")).stream()
                .filter(line -> line.startsWith("#define __NR_"))
                .map(line -> line.substring("#define __NR_".length()).split(" "))
                .toList();
        int newest = SyscallTable.all().get(SyscallTable.all().size() - 1).number();

        assertThat(definitions).hasSizeGreaterThan(350);
        for (String[] definition : definitions) {
            int number = Integer.parseInt(definition[1]);
            if (number <= newest) {
                assertThat(SyscallTable.name(number)).isEqualTo(definition[0]);
            }
        }
    }

    @Test
    void layoutsHaveTheSizesOfTheKernelsTypes() throws Exception {
        List<String> kernel = new ArrayList<>();
        for (Layout layout : Layout.values()) {
            String check = equal("sizeof(" + layout.kernelType() + ")", layout.size());
            if (layout == Layout.IFREQ || layout == Layout.ARPREQ) {
                // Its header pulls in the C library's types, which clash with the kernel's.
                compile("sys/socket.h linux/if_arp.h", List.of(check));
            } else {
                kernel.add(check);
            }
        }
        compile(TYPE_HEADERS, kernel);
    }

    @Test
    void subcommandsHaveTheirCodes() throws Exception {
        List<String> checks = new ArrayList<>();
        for (Syscall row : Rows.subcommands()) {
            String check = equal("(int)" + row.name(), row.selectorValue());
            if (!row.name().matches(MAY_BE_UNDEFINED)) {
                checks.add(check);
            } else if (!row.name().contains(" ")) {
                checks.add("#ifdef " + row.name() + "\n" + check + "\n#endif");
            }
        }
        compile(CODE_HEADERS, checks);
    }

    @Test
    void errorsAndSignalsHaveTheirNumbers() throws Exception {
        Set<String> notConstantInC = Set.of("ENOTSUPP", "SIGRTMIN", "SIGRTMAX");
        List<String> checks = new ArrayList<>();
        for (Class<?> constants : List.of(Errno.class, Signals.class)) {
            for (Field field : constants.getFields()) {
                if (!notConstantInC.contains(field.getName())
                        && !field.getName().matches("ERESTART.+")) {
                    checks.add(equal(field.getName(), field.getInt(null)));
                }
            }
        }
        compile("errno.h signal.h", checks);
    }

    private void compile(String headers, List<String> checks) throws Exception {
        assertThat(checks).isNotEmpty();
        ProbePrograms.compile(directory, includes(headers) + String.join("\n", checks) + "\nint main(void) {}\n");
    }

    private static String includes(String headers) {
        return Stream.of(headers.split("\\s+"))
                .map(name -> "#include <" + name + ">\n")
                .collect(Collectors.joining());
    }

    private static String equal(String expression, int value) {
        return "_Static_assert(%s == %d, \"the table has %d\");".formatted(expression, value, value);
    }
}
