package dev.forensics.x86.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.x86.cpu.Registers;
import java.util.HexFormat;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OutOfLineStepTest {
    private static Optional<OutOfLineStep> over(String code, long flags) {
        Registers registers = new Registers().set(Registers.RIP, 0x1000).set(Registers.FLAGS, flags);
        return OutOfLineStep.over(HexFormat.of().parseHex(code + "9090"), registers, () -> Optional.of(0x1200L));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "je taken,     74f8,   0x040, cc,           -6",
        "je not taken, 74f8,   0x000, cc,           2",
        "jg taken,     7f10,   0x880, cc,           18",
        "jg not taken, 7f10,   0x080, cc,           2",
        "jmp,          ebfe,   0x000, cc,           0",
        "ret,          c3,     0x000, 488d642408cc, 0x200",
        "inc,          48ff07, 0x000, 48ff07cc,     3",
        "rep movsb,    f3a4,   0x000, f3a4cc,       2"
    })
    void endsWhereTheInstructionWould(String name, String code, long flags, String expected, long distance) {
        OutOfLineStep step = over(code, flags).orElseThrow();
        assertThat(HexFormat.of().formatHex(step.code())).isEqualTo(expected);
        assertThat(step.distance()).isEqualTo(distance);
    }

    /** call rax, jmp rax, syscall, ud2, a rip-relative load, and the first and last kinds of x87 instruction. */
    @ParameterizedTest
    @ValueSource(strings = {"ffd0", "ffe0", "0f05", "0f0b", "8b0500000000", "d800", "dff1"})
    void leavesWhatDependsOnItsAddress(String code) {
        assertThat(over(code, 0)).isEmpty();
    }
}
