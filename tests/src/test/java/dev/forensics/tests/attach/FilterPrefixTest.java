package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.seccomp.Filter;
import dev.forensics.linux.seccomp.FilterWriter;
import dev.forensics.linux.seccomp.Verdict;
import dev.forensics.record.filter.FilterPrefix;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.trace.syscall.SyscallTable;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** {@link SandboxedServiceTest} has the kernel judge calls from the agent's code. */
class FilterPrefixTest {
    private static final Filter KILLS_FOR_ALL = new Filter(FilterWriter.verdict(FilterWriter.KILL_THREAD));
    private static final int NUMBERS = 1024;
    private static final int X32_BIT = 0x40000000;
    private static final int MADV_DONTNEED = 4;
    private static final int MREMAP_MAYMOVE = 1;

    /** The first column of the table. */
    private static List<String> callsInTheArgument() throws IOException {
        String page = Files.readString(TestPrograms.HOME.resolve("SECURITY.md"));
        return page.substring(page.indexOf("| The prefix allows |"))
                .lines()
                .takeWhile(line -> line.startsWith("|"))
                .flatMap(line -> Pattern.compile("`([a-z_0-9]+)`")
                        .matcher(line.substring(0, line.indexOf('|', 1)))
                        .results())
                .map(name -> name.group(1))
                .toList();
    }

    @Test
    void fromNoAddressAndWithNoArgumentsDoesItAllowACallThatTheArgumentLacks() throws IOException {
        Filter installed = FilterPrefix.before(KILLS_FOR_ALL);
        assertThat(IntStream.range(0, NUMBERS)
                        .flatMap(number -> IntStream.of(number, number | X32_BIT))
                        .filter(number -> installed.evaluate(number, List.of()).contains(Verdict.ALLOWED))
                        .mapToObj(SyscallTable::name))
                .hasSameElementsAs(callsInTheArgument());
    }

    private static boolean mayAllow(int number, long... arguments) {
        return FilterPrefix.before(KILLS_FOR_ALL)
                .evaluate(
                        number,
                        LongStream.of(arguments).mapToObj(OptionalLong::of).toList())
                .contains(Verdict.ALLOWED);
    }

    @Test
    void theBlocksOfAllThreadsMayGrowAndBeWipedButNothingBeyondThem() {
        long all = (long) Abi.MAX_THREADS * Abi.THREAD_BLOCK_BYTES;
        long toArena = Abi.ARENA_START - Abi.THREADS_START;
        assertThat(mayAllow(SyscallNumbers.MREMAP, Abi.THREADS_START, all - Abi.THREAD_BLOCK_BYTES, all, 0))
                .isTrue();
        assertThat(mayAllow(SyscallNumbers.MADVISE, Abi.THREADS_START, all, MADV_DONTNEED))
                .isTrue();
        assertThat(mayAllow(SyscallNumbers.MREMAP, Abi.THREADS_START, all, all, MREMAP_MAYMOVE))
                .isFalse();
        assertThat(mayAllow(SyscallNumbers.MREMAP, Abi.THREADS_START, toArena, all, 0))
                .isFalse();
        assertThat(mayAllow(SyscallNumbers.MREMAP, Abi.THREADS_START, all, toArena, 0))
                .isFalse();
        assertThat(mayAllow(SyscallNumbers.MADVISE, Abi.THREADS_START, toArena, MADV_DONTNEED))
                .isFalse();
    }

    @Test
    void aLaterRecorderFindsTheProgramsFilterBehindIt() {
        Filter installed = Filter.decode(FilterPrefix.before(KILLS_FOR_ALL).encode());
        assertThat(FilterPrefix.remove(installed)).contains(new FilterPrefix.Original(KILLS_FOR_ALL, true));
        assertThat(FilterPrefix.remove(KILLS_FOR_ALL)).isEmpty();
    }
}
