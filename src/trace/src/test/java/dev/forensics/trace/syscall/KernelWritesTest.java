package dev.forensics.trace.syscall;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Makes real calls on poisoned buffers: the kernel must write exactly as far as the row says. See probe.c. */
class KernelWritesTest {
    @TempDir
    static Path directory;

    private static Path probe;

    @BeforeAll
    static void compileProbe() throws Exception {
        try (InputStream source = KernelWritesTest.class.getResourceAsStream("probe.c")) {
            probe = ProbePrograms.compile(directory, new String(source.readAllBytes(), StandardCharsets.UTF_8));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "read file @ 16",
                "pread64 file @ 7 1",
                "getcwd @ 4096",
                "readlink =/proc/self/exe @ 5",
                "readlinkat -100 =/proc/self/exe @ 4096",
                "stat =. @",
                "lstat =. @",
                "fstat file @",
                "newfstatat -100 =. @ 0",
                "statx -100 =. 0 0x7ff @",
                "statfs =. @",
                "fstatfs directory @",
                "pipe @",
                "pipe2 @ 0",
                "socketpair 1 1 0 @",
                "socketpair 1 1 99 @",
                "uname @",
                "sysinfo @",
                "times @",
                "getrusage 0 @",
                "getrlimit 7 @",
                "prlimit64 0 7 0 @",
                "getresuid @ @ @",
                "getresgid @ @ @",
                "getcpu @ @",
                "time @",
                "gettimeofday @ @",
                "clock_gettime 1 @",
                "clock_getres 1 @",
                "getitimer 0 @",
                "timer_create 1 0 @",
                // The CPU clock of a process that cannot exist.
                "timer_create -80000006 0 @",
                "timerfd_gettime timer @",
                "rt_sigaction 10 0 @ 8",
                "rt_sigprocmask 0 0 @ 8",
                "rt_sigpending @ 8",
                "sigaltstack 0 @",
                "sched_getparam 0 @",
                "sched_rr_get_interval 0 @",
                "sched_getattr 0 @ 48 0",
                "get_robust_list 0 @ @",
                "waitid 0 0 @ 5 0",
                "prctl 2 @",
                "prctl 16 @",
                "prctl 25 @",
                "prctl 37 @",
                "arch_prctl 0x1003 @",
                "arch_prctl 0x1004 @",
                "fcntl file 16 @",
                "ioctl file 0x541b @",
                "ioctl file 2 @",
                "ioctl directory 0x5460 @",
                "ioctl terminal 0x5401 @",
                "ioctl terminal 0x5405 @",
                "ioctl terminal 0x802c542a @",
                "ioctl terminal 0x5413 @",
                "ioctl terminal 0x5411 @",
                "ioctl terminal 0x80045430 @",
                "ioctl terminal 0x5424 @",
                "ioctl socket 0x8904 @",
                "ioctl file 0x5401 @",
                "shmctl 0 3 @",
                "shmctl 0 14 @",
                "semctl 0 0 3 @",
                "msgctl 0 3 @",
                "seccomp 3 0 @"
            })
    void theKernelWritesWhatTheRowSays(String line) throws Exception {
        List<String> words = List.of(line.split(" "));
        Syscall call = SyscallTable.all().stream()
                .filter(row -> row.name().equals(words.get(0)))
                .findAny()
                .orElseThrow();
        List<String> arguments = words.subList(1, words.size());
        List<String> command = new ArrayList<>(List.of(probe.toString(), Integer.toString(call.number())));
        command.addAll(arguments);

        long[] answer = ProbePrograms.run(directory, command).stream()
                .mapToLong(Long::parseLong)
                .toArray();

        long[] values = numbers(arguments);
        Syscall row = call.resolve(values);
        assertThat(row.handling()).isNotEqualTo(Handling.FALLBACK);
        for (int i = 0; i < arguments.size(); i++) {
            if (arguments.get(i).equals("@")) {
                long expected = predictedBytes(row, i, values, answer[0]);
                if (call.number() == SyscallNumbers.WAITID) {
                    // It fills only the leading fields of its siginfo.
                    assertThat(answer[i + 1]).isBetween(1L, expected);
                } else {
                    assertThat(answer[i + 1])
                            .as("%s: argument %d, result %d", line, i, answer[0])
                            .isEqualTo(expected);
                }
            }
        }
    }

    private static long[] numbers(List<String> arguments) {
        return arguments.stream()
                .mapToLong(word -> word.matches("-?\\d.*") ? Long.decode(word) : 0)
                .toArray();
    }

    private static long predictedBytes(Syscall row, int argument, long[] values, long result) {
        for (Output output : row.outputs()) {
            if (output.argument() == argument && (result >= 0 || output.onFailure())) {
                long count = values[output.countArgument()];
                return switch (output.shape()) {
                    case FIXED -> output.size();
                    case RESULT -> Math.min(result, count) * output.size() + output.extra();
                    case ARRAY -> count * output.size() + output.extra();
                    default -> throw new AssertionError("the probe cannot follow " + output.shape());
                };
            }
        }
        return 0;
    }
}
