package dev.forensics.x86.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.FunctionRange;
import dev.forensics.x86.code.CodeRunner.Stop;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SyscallRewriterTest {
    private static final int R11 = 11;

    @TempDir
    static Path folder;

    /** The body, far from any other padding, and an agent that only shows its registers. */
    private static CodeRunner machine(String body) throws Exception {
        return new CodeRunner(folder, """
                .macro busy count; .fill \\count, 1, 0xF5; .endm
                func subject; busy 304; %s; busy 300; ret; endfunc
                func agent; int3; jmp rcx; endfunc
                .data; number: .quad 39
                """.formatted(body));
    }

    private static Optional<Rewrite> plan(CodeRunner machine) {
        return SyscallRewriter.plan(
                machine.elf,
                machine.offset("site"),
                machine.address("site"),
                machine::read,
                CodeRunner.END,
                machine.address("agent"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1 | mov eax, 39; site: syscall; ret; .p2align 5
            1 | mov rax, [rip + number]; mov rdi, [rsp]; xor esi, esi; site: syscall
            1 | {disp32} jo agent; xor eax, eax; site: syscall
            2 | xor eax, eax; site: syscall; ret; .p2align 4
            2 | mov eax, 39; site: syscall; ret; .p2align 4; jmp site
            3 | xor eax, eax; site: syscall; busy 104; ret; .p2align 4; busy 96; ret; .p2align 4
            """)
    void entersTheAgentAsTheSyscallWouldEnterTheKernel(int patches, String body) throws Exception {
        CodeRunner machine = machine(body);
        long site = machine.address("site");
        machine.write(site, new byte[] {(byte) 0xCC, (byte) 0x90});
        List<Stop> plain = machine.run();
        List<Long> expected = new ArrayList<>(plain.get(0).state().registers());
        expected.set(1, site + 2);
        expected.set(R11, machine.address("agent"));

        Rewrite rewrite = plan(machine).orElseThrow();
        machine.write(CodeRunner.END, rewrite.trampoline());
        machine.apply(rewrite.patches());
        List<Stop> stops = machine.run();
        assertThat(rewrite.patches()).hasSize(patches);
        assertThat(stops).hasSize(2);
        assertThat(stops.get(0).state().registers()).isEqualTo(expected);
        assertThat(stops.get(0).state().flags()).isEqualTo(plain.get(0).state().flags());
        assertThat(stops.get(0).state().redZone())
                .isEqualTo(plain.get(0).state().redZone());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mov eax, 15; site: syscall; ret; .p2align 5",
                "mov rax, 15; site: syscall; ret; .p2align 5",
                "mov eax, 39; mov rdi, [rsi]; site: syscall",
                "site: syscall; .p2align 4",
                "site: syscall; jz 1f; ret; 1: .p2align 4",
                "site: syscall; ret; 1: .p2align 4; busy 300; endfunc; func cold; jmp 1b",
                "site: syscall; jmp rax; .p2align 4",
                "site: syscall; ret; endfunc; .cfi_startproc; .p2align 4",
                ".byte 0xB8; site: syscall; .byte 0, 0; ret; .p2align 4"
            })
    void leavesUnsafeSitesAlone(String body) throws Exception {
        assertThat(plan(machine(body))).isEmpty();
    }

    /** Rewrites each site on top of those before it, and returns the sites that stay. */
    private static List<Long> rewriteAll(Path file, int requiredPercent) throws Exception {
        ElfImage elf = Toolchain.load(file);
        byte[] memory = Files.readAllBytes(file);
        CodeReader reader = (address, length) -> Arrays.copyOfRange(memory, (int) address, (int) address + length);
        List<Long> sites = Toolchain.instructions(file, "syscall");
        List<Long> left = new ArrayList<>();
        for (long site : sites) {
            Optional<Rewrite> rewrite = SyscallRewriter.plan(elf, site, site, reader, 1 << 30, 1);
            if (rewrite.isEmpty()) {
                left.add(site);
            }
            for (Patch patch : rewrite.map(Rewrite::patches).orElse(List.of())) {
                assertThat(reader.read(patch.position(), patch.original().length))
                        .isEqualTo(patch.original());
                System.arraycopy(patch.replacement(), 0, memory, (int) patch.position(), patch.replacement().length);
            }
        }
        assertThat(100 * (sites.size() - left.size()) / sites.size()).isGreaterThanOrEqualTo(requiredPercent);
        return left;
    }

    @Test
    void aRouteServesAnotherAddressAsANewPlanWouldUnlessItsBytesHaveChanged() throws Exception {
        ElfImage elf = Toolchain.load(Toolchain.LIBC);
        byte[] file = Files.readAllBytes(Toolchain.LIBC);
        long base = 0x7f12_3456_7000L;
        long area = base - 0x345_6780;
        CodeReader atZero = (address, length) -> Arrays.copyOfRange(file, (int) address, (int) address + length);
        CodeReader moved = (address, length) -> atZero.read(address - base, length);
        List<CallRoute> routes = Toolchain.instructions(Toolchain.LIBC, "syscall").stream()
                .flatMap(site -> SyscallRewriter.plan(elf, site, site, atZero, 1 << 30, 1).stream())
                .map(Rewrite::route)
                .toList();
        assertThat(routes).hasSizeGreaterThan(100);
        for (CallRoute route : routes) {
            long site = base + route.site();
            Rewrite planned = SyscallRewriter.plan(elf, route.site(), site, moved, area, 1)
                    .orElseThrow();
            Rewrite followed = route.follow(site, moved, area, 1).orElseThrow();
            assertThat(followed.trampoline()).isEqualTo(planned.trampoline());
            assertThat(followed.patches()).isEqualTo(planned.patches());
            assertThat(route.follow(site, moved, site + (1L << 31), 1)).isEmpty();
            List<Long> needed = new ArrayList<>(List.of(site));
            planned.patches().forEach(patch -> needed.add(patch.position()));
            for (long address : needed) {
                file[(int) (address - base)] ^= 1;
                assertThat(route.follow(site, moved, area, 1)).isEmpty();
                file[(int) (address - base)] ^= 1;
            }
        }
    }

    @Test
    void rewritesTheHotSitesOfLibc() throws Exception {
        List<Long> left = rewriteAll(Toolchain.LIBC, 95);
        ElfImage libc = Toolchain.load(Toolchain.LIBC);
        for (String name : List.of(
                "read",
                "write",
                "writev",
                "recv",
                "send",
                "accept4",
                "epoll_wait",
                "poll",
                "syscall",
                "__lll_lock_wait_private",
                "__lll_lock_wake_private",
                "sem_post")) {
            assertThat(within(libc, name, left)).as(name).isEmpty();
        }
        // In some builds it also has a rare wait, with neither padding nor a long lead-in.
        assertThat(within(libc, "pthread_cond_signal", left)).hasSizeLessThanOrEqualTo(1);
    }

    private static List<Long> within(ElfImage elf, String function, List<Long> sites) {
        Map<String, Long> exports = elf.dynamicFunctions();
        FunctionRange range =
                elf.functionAt(Objects.requireNonNull(exports.get(function))).orElseThrow();
        return sites.stream()
                .filter(site -> site >= range.start() && site < range.end())
                .toList();
    }

    @Test
    void onlyADecodedInstructionIsACertainSite() throws Exception {
        CodeRunner machine = new CodeRunner(folder, """
                func subject; real: syscall; operand: mov eax, 0x050f; ret; endfunc
                unknown: syscall
                """);
        assertThat(SyscallRewriter.isCertainSite(machine.elf, machine.offset("real")))
                .isTrue();
        assertThat(SyscallRewriter.isCertainSite(machine.elf, machine.offset("operand") + 1))
                .isFalse();
        assertThat(SyscallRewriter.isCertainSite(machine.elf, machine.offset("unknown")))
                .isFalse();
    }

    @Test
    void rewritesMostOfTheLoader() throws Exception {
        rewriteAll(Toolchain.LIBRARIES.resolve("ld-linux-x86-64.so.2"), 85);
    }

    @Test
    void rewritesAllOfStrippedGoButItsSignalRestorer() throws Exception {
        assertThat(rewriteAll(Toolchain.strip(Toolchain.buildGo(folder)), 90)).hasSize(1);
    }
}
