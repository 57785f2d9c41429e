package dev.forensics.record.filter;

import static dev.forensics.linux.seccomp.FilterWriter.verdict;
import static dev.forensics.linux.seccomp.FilterWriter.when;
import static dev.forensics.linux.seccomp.FilterWriter.whenOneOf;

import dev.forensics.agent.Abi;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.seccomp.Filter;
import dev.forensics.linux.seccomp.Filter.Instruction;
import dev.forensics.linux.seccomp.FilterWriter;
import dev.forensics.linux.seccomp.FilterWriter.Condition;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What the agent puts before each filter that the program installs. Any other call falls through to that filter. */
public final class FilterPrefix {
    private static final Condition IS_NATIVE = Condition.architecture(FilterWriter.NATIVE_ARCHITECTURE);
    private static final long I386_ARCHITECTURE = 0x40000003L;
    /** Exit, read, write and sigreturn. */
    private static final List<Integer> STRICT_I386_CALLS = List.of(1, 3, 4, 119);

    /** The injection stub's socket calls fail and do not kill, so a recorder may die while it exempts them. */
    private static final List<Instruction> FOR_STUB = join(
            failIf(SyscallNumbers.SOCKETPAIR, Condition.longIs(3, Abi.BOOT_PAGE)),
            failIf(SyscallNumbers.RECVMSG, Condition.longIs(1, Abi.BOOT_PAGE + Abi.BOOT_MESSAGE)));

    private static final List<Instruction> FOR_AGENT = forAgent();

    /** A filter as the program made it, and whether the stub's part was put before it too. */
    public record Original(Filter filter, boolean sparesStub) {}

    private FilterPrefix() {}

    private static List<Instruction> join(List<Instruction> first, List<Instruction> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private static List<Instruction> failIf(int number, Condition arguments) {
        return when(IS_NATIVE.and(Condition.number(number)).and(arguments), verdict(FilterWriter.ERRNO + Errno.EPERM));
    }

    private static List<Instruction> forAgent() {
        List<Instruction> rules = new ArrayList<>();
        List<HarmlessCalls.Rule> harmless = HarmlessCalls.all();
        harmless.forEach(rule ->
                rules.addAll(when(Condition.number(rule.number()).and(rule.arguments()), verdict(FilterWriter.ALLOW))));
        List<Integer> numbers =
                harmless.stream().map(HarmlessCalls.Rule::number).distinct().toList();
        Condition isAgent = Condition.calledFrom(Abi.OWN_CODE_START, Abi.DATA_START);
        return join(when(IS_NATIVE, whenOneOf(numbers, when(isAgent, rules))), FilterWriter.reset());
    }

    /** The calls that strict mode allows. */
    private static List<Instruction> strictMode() {
        List<Integer> calls =
                List.of(SyscallNumbers.READ, SyscallNumbers.WRITE, SyscallNumbers.EXIT, SyscallNumbers.RT_SIGRETURN);
        List<Instruction> allowed = join(
                when(IS_NATIVE, whenOneOf(calls, verdict(FilterWriter.ALLOW))),
                when(
                        Condition.architecture(I386_ARCHITECTURE),
                        whenOneOf(STRICT_I386_CALLS, verdict(FilterWriter.ALLOW))));
        return join(allowed, verdict(FilterWriter.KILL_THREAD));
    }

    /** The filter that the kernel gets for one of the program. */
    public static Filter before(Filter program) {
        return new Filter(join(join(FOR_STUB, FOR_AGENT), program.instructions()));
    }

    /** Empty for a filter that was installed with no agent, or with that of another version. */
    public static Optional<Original> remove(Filter installed) {
        Optional<List<Instruction>> afterStub = after(FOR_STUB, installed.instructions());
        return after(FOR_AGENT, afterStub.orElse(installed.instructions()))
                .map(rest -> new Original(new Filter(rest), afterStub.isPresent()));
    }

    private static Optional<List<Instruction>> after(List<Instruction> start, List<Instruction> whole) {
        return whole.size() > start.size() && whole.subList(0, start.size()).equals(start)
                ? Optional.of(whole.subList(start.size(), whole.size()))
                : Optional.empty();
    }

    /** Fills in the first part of a {@code struct filters}. */
    public static void write(ByteBuffer filters) {
        List<Instruction> prefix = join(FOR_STUB, FOR_AGENT);
        List<Instruction> strict = strictMode();
        if (prefix.size() > Abi.MAX_PREFIX_STEPS || strict.size() > Abi.MAX_STRICT_STEPS) {
            throw new IllegalStateException("the filter prefix has outgrown its room in abi/filters.h");
        }
        filters.putInt(Abi.FILTERS_AT_ARCHITECTURE, (int) FilterWriter.NATIVE_ARCHITECTURE)
                .putInt(Abi.FILTERS_AT_STUB_PART_LENGTH, FOR_STUB.size())
                .putInt(Abi.FILTERS_AT_PREFIX_LENGTH, prefix.size())
                .putInt(Abi.FILTERS_AT_STRICT_LENGTH, strict.size())
                .put(Abi.FILTERS_AT_PREFIX, new Filter(prefix).encode())
                .put(Abi.FILTERS_AT_STRICT_MODE, new Filter(strict).encode());
    }
}
