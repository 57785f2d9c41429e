package dev.forensics.x86.dataflow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.x86.cpu.Registers;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class InflowTest {
    private static final ValueLocation.InRegister RESULT = ValueLocation.InRegister.RESULT;
    private static final ValueLocation.InRegister FIRST = ValueLocation.InRegister.argument(0);
    private static final ValueLocation.InRegister SECOND = ValueLocation.InRegister.argument(1);

    private static Operation operation(String code) {
        return new Operation(
                HexFormat.of().parseHex(code),
                new Registers().set(Registers.RDI, 0x1000).set(Registers.RSI, 3).setStackPointer(0x9000));
    }

    @Test
    void aLoadCopiesFromMemoryAndNotFromItsAddress() {
        Operation load = operation("488b44f708"); // mov 8(%rdi,%rsi,8),%rax
        ValueLocation.InMemory word = new ValueLocation.InMemory(0x1020, 8);

        assertThat(load.accesses())
                .containsExactly(new MemoryAccess(word, true, Optional.of(FIRST), Optional.of(SECOND), false));
        assertThat(Inflow.into(RESULT, 0, load)).isEqualTo(new Inflow(List.of(word), true));
    }

    @Test
    void partOfAStoreComesFromThatPartOfTheRegister() {
        Operation spill = operation("48897c2408"); // mov %rdi,8(%rsp)

        assertThat(spill.store().orElseThrow().isFrameSlot()).isTrue();
        assertThat(Inflow.into(new ValueLocation.InMemory(0x900c, 2), 0, spill).sources())
                .containsExactly(FIRST.part(4, 2));
    }

    @Test
    void aSumHasBothItsOperands() {
        Inflow sum = Inflow.into(FIRST, 0x1000, operation("4801f7")); // add %rsi,%rdi

        assertThat(sum.isCopy()).isFalse();
        assertThat(sum.sources()).containsExactlyInAnyOrder(FIRST, SECOND);
    }

    @Test
    void clearingARegisterIsAConstant() {
        Operation clear = operation("31c0"); // xor %eax,%eax

        assertThat(clear.writes(RESULT)).isTrue();
        assertThat(Inflow.into(RESULT, 5, clear)).isEqualTo(new Inflow(List.of(), true));
    }
}
