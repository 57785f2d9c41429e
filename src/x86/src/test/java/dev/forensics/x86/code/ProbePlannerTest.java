package dev.forensics.x86.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.x86.code.CodeRunner.Stop;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProbePlannerTest {
    private static final long PATTERN = 0x8877_6655_4433_2211L;
    private static final FreeSpace FREE = new FreeExcept(CodeRunner.BASE, CodeRunner.END);

    @TempDir
    static Path folder;

    private record FreeExcept(long takenStart, long takenEnd) implements FreeSpace {
        @Override
        public boolean isFree(long start, long end) {
            return end <= takenStart || start >= takenEnd;
        }

        @Override
        public OptionalLong findNear(long address, long bytes) {
            return OptionalLong.of(isFree(address, address + bytes) ? address & -4096 : takenEnd);
        }
    }

    /** Runs three times through an instruction, with other flags each time, and keeps a trail in r8 and r9. */
    private static CodeRunner loopOver(String instruction) throws Exception {
        return new CodeRunner(folder, """
                func subject
                  mov edx, 3; lea rbx, [rip + callee]; lea rsi, [rip + pointer]; lea rdi, [rip + taken]; push rbx
                again:
                  lea rcx, [rdx - 1]; cmp edx, 2
                here: %s
                  lea r8, [r8 + r8 * 2 + 1]
                taken:
                  lea r8, [r8 + r8 * 4 + 7]; add r9, rcx; dec edx; jnz again
                  pop rbx; ret
                callee: add r9, [rsp]; ret
                endfunc
                .data; pointer: .quad callee
                """.formatted(instruction));
    }

    private static Probe install(CodeRunner machine, List<Comparison> comparisons, FreeSpace free) {
        long pc = machine.address("here");
        byte[] code = machine.read(pc, 32);
        Probe probe = ProbePlanner.plan(pc, code, comparisons, free).orElseThrow();
        assertThat(probe.patch().replacement().length).isLessThanOrEqualTo(ProbePlanner.instructionLength(code));
        assertThat(probe.code().length).isLessThanOrEqualTo(probe.codeBytes());
        machine.write(probe.regionAddress(), probe.code());
        machine.write(probe.dataAddress(), new byte[probe.dataBytes()]);
        machine.write(machine.address("resume_at"), probe.continuePc());
        machine.apply(List.of(probe.patch()));
        return probe;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cmc",
                "inc eax",
                "adc rax, rcx",
                "adc rax, 5",
                "movabs rax, 0x123456789",
                "add rax, [rip + pointer]",
                "add qword ptr [rip + pointer], 1000; mov rax, [rip + pointer]",
                "jb taken",
                "{disp32} je taken",
                "jmp taken",
                "{disp32} jmp taken",
                "loop taken",
                "jrcxz taken",
                "jecxz taken",
                "jmp rdi",
                "call callee",
                "call rbx",
                "notrack call rbx",
                "call [rsi]",
                "call [rsp]",
                "call [rip + pointer]",
                "pushfq; pop rax"
            })
    void keepsTheEffectOfAnInstruction(String instruction) throws Exception {
        CodeRunner machine = loopOver(instruction);
        Stop plain = machine.run().get(0);
        Probe probe = install(machine, List.of(new Comparison.Register(2, 2)), FREE);
        List<Stop> stops = machine.run();
        assertThat(stops).hasSize(2).endsWith(plain);
        assertThat(stops.get(0).rip()).isEqualTo(probe.trapPc());
        assertThat(stops.get(0).register(2)).isEqualTo(2);
    }

    @Test
    void comparesEveryRegisterAndTrapsWithTheStateOfTheInstruction() throws Exception {
        CodeRunner machine = new CodeRunner(folder, "func subject; stc; here: ret; .fill 32, 1, 0x90; endfunc");
        machine.write(machine.address("here"), new byte[] {(byte) 0xCC});
        machine.write(machine.address("resume_at"), machine.address("finished") - 1);
        Stop expected = machine.run().get(0);
        Stop plain = machine.run().get(0);
        List<Comparison> all = new ArrayList<>();
        for (int i = 0; i < 16; i++) {
            all.add(new Comparison.Register(i, expected.register(i)));
        }
        Probe probe = install(machine, all, FREE);
        assertThat(machine.run()).containsExactly(new Stop(probe.trapPc(), expected.state()), plain);

        for (int i = 0; i < 16; i++) {
            List<Comparison> oneWrong = new ArrayList<>(all);
            oneWrong.set(i, new Comparison.Register(i, expected.register(i) ^ (1L << (4 * i + 3))));
            install(machine, oneWrong, FREE);
            assertThat(machine.run()).as("register %d", i).containsExactly(plain);
        }
    }

    private static CodeRunner afterSetup(String setup) throws Exception {
        return new CodeRunner(folder, """
                func subject; %s; here: mov eax, 1; ret; .fill 32, 1, 0x90; endfunc
                .data; lanes: .irp lane, 0, 1, 2, 3, 4, 5, 6, 7; .quad %d + \\lane; .endr
                """.formatted(setup, PATTERN));
    }

    private static void assertMatchesOnly(CodeRunner machine, long value, LongFunction<Comparison> comparison)
            throws Exception {
        Stop plain = machine.run().get(0);
        install(machine, Collections.nCopies(64, comparison.apply(value)), FREE);
        assertThat(machine.run()).hasSize(2).endsWith(plain);
        install(machine, List.of(comparison.apply(value ^ Long.MIN_VALUE)), FREE);
        assertThat(machine.run()).containsExactly(plain);
    }

    @Test
    void comparesMemorySseAndX87() throws Exception {
        CodeRunner machine = afterSetup("movdqu xmm9, [rip + lanes]; fldpi; fld1");
        assertMatchesOnly(machine, PATTERN + 2, value -> new Comparison.Word(machine.address("lanes") + 16, value));
        assertMatchesOnly(machine, PATTERN + 1, value -> new Comparison.VectorLane(9, 1, value));
        assertMatchesOnly(machine, 0xC90F_DAA2_2168_C235L, value -> new Comparison.X87Mantissa(1, value));
    }

    @Test
    void comparesAvxLanes() throws Exception {
        assumeTrue(Files.readString(Path.of("/proc/cpuinfo")).contains(" avx "), "needs AVX");
        CodeRunner machine = afterSetup("vmovdqu ymm10, [rip + lanes]");
        assertMatchesOnly(machine, PATTERN + 3, value -> new Comparison.VectorLane(10, 3, value));
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 12, 17, 31})
    void comparesAvx512LanesAndMasks(int register) throws Exception {
        assumeTrue(Files.readString(Path.of("/proc/cpuinfo")).contains("avx512bw"), "needs AVX-512");
        CodeRunner machine = afterSetup("vmovdqu64 zmm" + register + ", [rip + lanes]; kmovq k5, [rip + lanes]");
        assertMatchesOnly(machine, PATTERN + 7, value -> new Comparison.VectorLane(register, 7, value));
        assertMatchesOnly(machine, PATTERN, value -> new Comparison.MaskRegister(5, value));
    }

    @Test
    void countsHits() throws Exception {
        CodeRunner machine = loopOver("inc eax");
        Probe probe = install(machine, List.of(new Comparison.HitCount(3)), FREE);
        machine.write(probe.dataAddress(), 3);
        List<Stop> stops = machine.run();
        assertThat(stops).hasSize(2);
        assertThat(stops.get(0).register(2)).as("edx in the third round").isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mov eax, [rdx]", "call [rdx]"})
    void faultsAtTheDisplacedInstruction(String instruction) throws Exception {
        CodeRunner machine = loopOver(instruction);
        Stop plain = machine.run().get(0);
        Probe probe = install(machine, List.of(new Comparison.Register(2, 9)), FREE);
        assertThat(machine.run()).containsExactly(new Stop(probe.continuePc(), plain.state()));
    }

    @Test
    void usesPrefixesWhenTheFirstWindowIsTaken() throws Exception {
        CodeRunner machine = loopOver("adc rax, rcx");
        Stop plain = machine.run().get(0);
        long first = install(machine, List.of(), FREE).regionAddress();
        assertThat(machine.run()).hasSize(4).endsWith(plain);
        Probe second = install(machine, List.of(), new FreeExcept(first, first + (1 << 17)));
        assertThat(second.patch().replacement()).startsWith(0x2E);
        assertThat(machine.run()).hasSize(4).endsWith(plain);
    }

    @Test
    void placesAProbeWhateverItCompares() {
        byte[] code = HexFormat.of().parseHex("ffc011223344");
        Probe small = ProbePlanner.plan(CodeRunner.BASE, code, List.of(), FREE).orElseThrow();
        Probe large = ProbePlanner.plan(
                        CodeRunner.BASE, code, Collections.nCopies(64, new Comparison.Word(8, PATTERN)), FREE)
                .orElseThrow();
        assertThat(large)
                .extracting(Probe::regionAddress, Probe::codeBytes, Probe::patch)
                .containsExactly(small.regionAddress(), small.codeBytes(), small.patch());
    }

    @Test
    void givesUpWhereNoJumpFits() {
        HexFormat hex = HexFormat.of();
        assertThat(ProbePlanner.plan(CodeRunner.BASE, hex.parseHex("9001000000"), List.of(), FREE))
                .isEmpty();
        assertThat(ProbePlanner.plan(0x400000, hex.parseHex("9000000080"), List.of(), FREE))
                .isEmpty();
        assertThat(ProbePlanner.plan(CodeRunner.BASE, hex.parseHex("c3"), List.of(), FREE))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"f3a4", "f2ae", "0f05", "cd80", "cc", "06", "48", "", "ff18"})
    void refusesWhatCannotBeDisplaced(String hex) {
        byte[] code = HexFormat.of().parseHex(hex);
        assertThat(ProbePlanner.canProbe(code)).isFalse();
        assertThat(ProbePlanner.isRepeatedString(code)).isEqualTo(hex.equals("f3a4") || hex.equals("f2ae"));
    }
}
