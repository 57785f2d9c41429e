package dev.forensics.x86.dataflow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.x86.cpu.FrameRegisters;
import dev.forensics.x86.cpu.Registers;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class LookAheadTest {
    private static final long CALLERS_SP = 0x1000;
    private static final long CALLERS_FP = 0x2000;
    private static final long RETURN_ADDRESS = 0x7777;

    /** push rbp; mov rbp, rsp; and rsp, -64; call rax; jne +1; hlt; leave; ret */
    private static final byte[] CODE =
            HexFormat.of().parseHex("55" + "4889e5" + "4883e4c0" + "ffd0" + "7501" + "f4c9c3");

    private static Optional<List<Long>> callerFrom(long pc, long sp, long fp, Map<Long, Long> memory) {
        Registers registers = new Registers().setPc(pc).setStackPointer(sp).set(Registers.RBP, fp);
        return LookAhead.search(
                (address, length) -> Arrays.copyOfRange(CODE, (int) address, (int) address + length),
                pc,
                ForeseenState.of(FrameRegisters.of(registers), address -> memory.getOrDefault(address, 0L)),
                landmark -> landmark.kind() == LookAhead.Kind.RETURN
                        ? Optional.of(List.of(
                                landmark.target(),
                                landmark.state().sp(),
                                landmark.state().fp()))
                        : Optional.empty());
    }

    @Test
    void theCallerIsTheSameBeforeInsideAndAfterTheFrame() {
        Map<Long, Long> called = Map.of(CALLERS_SP - 8, RETURN_ADDRESS);
        Map<Long, Long> entered = Map.of(CALLERS_SP - 8, RETURN_ADDRESS, CALLERS_SP - 16, CALLERS_FP);
        assertThat(List.of(
                        callerFrom(0, CALLERS_SP - 8, CALLERS_FP, called),
                        callerFrom(1, CALLERS_SP - 16, CALLERS_FP, entered),
                        callerFrom(10, CALLERS_SP - 64, CALLERS_SP - 16, entered),
                        callerFrom(14, CALLERS_SP - 8, CALLERS_FP, called)))
                .containsOnly(Optional.of(List.of(RETURN_ADDRESS, CALLERS_SP, CALLERS_FP)));
    }

    @Test
    void aWayThatHaltsHasNoAnswer() {
        assertThat(callerFrom(12, CALLERS_SP - 64, CALLERS_SP - 16, Map.of())).isEmpty();
    }
}
