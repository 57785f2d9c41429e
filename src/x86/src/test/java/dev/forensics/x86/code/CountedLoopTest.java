package dev.forensics.x86.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.x86.code.CodeRunner.Stop;
import dev.forensics.x86.cpu.Registers;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CountedLoopTest {
    /** Counts the rounds without being a step that a probe could use. */
    private static final int ROUND = Registers.R10;

    private static final FreeSpace FREE = new FreeSpace() {
        @Override
        public boolean isFree(long start, long end) {
            return end <= CodeRunner.BASE || start >= CodeRunner.END;
        }

        @Override
        public OptionalLong findNear(long address, long bytes) {
            return OptionalLong.of(CodeRunner.END);
        }
    };

    @TempDir
    static Path folder;

    private static CodeRunner machine(String body) throws Exception {
        return new CodeRunner(folder, """
                func subject
                  .fill 64, 1, 0x90
                  mov edx, 2000; xor esi, esi; xor r10d, r10d; mov r11d, 1; lea rdi, [rip + cell]; stc
                again: lea r10, [r10 + r11]; %s
                out: ret
                  .fill 64, 1, 0x90
                endfunc
                .data; .balign 8; cell: .quad 2000
                """.formatted(body));
    }

    private static Optional<CountedLoop> loop(CodeRunner machine, Registers wanted, long word) {
        long pc = machine.address("here");
        return CountedLoop.around(
                wanted.setPc(pc),
                Map.of(machine.address("cell"), word),
                machine.read(pc - CountedLoop.REACH_BYTES, 2 * CountedLoop.REACH_BYTES));
    }

    private static List<Stop> runTo(CodeRunner machine, long round, CountedLoop loop) throws Exception {
        long pc = machine.address("here");
        Probe probe = ProbePlanner.plan(
                        pc, machine.read(pc, 32), List.of(new Comparison.Register(ROUND, round)), loop, FREE)
                .orElseThrow();
        assertThat(probe.origins().isEmpty()).isEqualTo(loop == null);
        machine.write(probe.regionAddress(), probe.code());
        machine.write(probe.dataAddress(), new byte[probe.dataBytes()]);
        machine.write(machine.address("resume_at"), probe.continuePc());
        machine.apply(List.of(probe.patch()));
        return machine.run();
    }

    /** The word in the second column is the one at the first visit, and the third is what each round adds to it. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "here: adc r8, 0x1000; dec edx; jnz again | 2000 | 0",
                "adc r8, rsi; add esi, 3; cmp esi, 6000; here: {disp32} jb again | 2000 | 0",
                "lea rsi, [rsi + 64]; here: cmp rsi, 96000; jae out; test r10, r10; jnz again | 2000 | 0",
                "sub rcx, 7; here: cmp r10, 2000; jne again | 2000 | 0",
                "here: add r8, [rip + cell]; dec qword ptr [rdi]; jnz again | 2000 | -1",
                "here: add dword ptr [rip + cell + 4], 2; cmp r10, 2000; jne again | 2000 | 8589934592"
            })
    void findsEachRoundAndKeepsTheLoopsEffect(String body, long firstWord, long wordStep) throws Exception {
        CodeRunner machine = machine(body);
        for (long round : new long[] {1, 2, 257, 700, 701, 1023, 1499}) {
            List<Stop> checked = runTo(machine, round, null);
            Registers wanted = new Registers();
            for (int index = 0; index < Registers.GENERAL_COUNT; index++) {
                wanted.set(index, checked.get(0).register(index));
            }
            CountedLoop loop =
                    loop(machine, wanted, firstWord + (round - 1) * wordStep).orElseThrow();

            assertThat(runTo(machine, round, loop).stream().map(Stop::state))
                    .as("round %d", round)
                    .hasSize(2)
                    .containsExactlyElementsOf(checked.stream().map(Stop::state).toList());
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "here: inc esi; add esi, edx; jnz again",
                "here: inc esi; mov sil, 0; jnz again",
                "here: inc si; jnz again",
                "here: jc 1f; inc esi; 1: test esi, esi; jnz again",
                "here: inc esi; call rdi; jnz again",
                "here: inc esi; syscall; jnz again",
                "here: dec qword ptr [rip + cell]; mov [rdi], rsi; jnz again",
                "here: dec qword ptr [rdi]; mov rdi, rsi; jnz again",
                "here: inc esi; loop again",
                "here: inc esi"
            })
    void leavesAloneWhatMightSkipTheWantedValue(String body) throws Exception {
        CodeRunner machine = machine(body);
        assertThat(loop(machine, new Registers().set(Registers.RDI, machine.address("cell")), 7))
                .isEmpty();
    }
}
