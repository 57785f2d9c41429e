package dev.forensics.x86.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.x86.code.CodeAhead.Frameless;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class CodeAheadTest {
    private static CodeAhead of(String hex) {
        byte[] code = HexFormat.of().parseHex(hex.replace(" ", ""));
        return new CodeAhead((address, length) -> address < 0 || address > code.length
                ? new byte[0]
                : Arrays.copyOfRange(code, (int) address, (int) Math.min(code.length, address + length)));
    }

    @Test
    void theReturnAddressIsFoundBeforeAndAfterAFrame() {
        // nop; push rbp; mov rbp, rsp; nop; mov rsp, rbp; pop rbp; pop rcx; ret
        CodeAhead code = of("90 55 4889e5 90 488be5 5d 59 c3");

        assertThat(code.framelessAt(0)).isEqualTo(new Frameless.OnStack(0));
        assertThat(code.framelessAt(2)).isEqualTo(new Frameless.OnStack(8));
        assertThat(code.framelessAt(5)).isEqualTo(new Frameless.NotEvident());
        assertThat(code.framelessAt(9)).isEqualTo(new Frameless.NotEvident());
        assertThat(code.framelessAt(10)).isEqualTo(new Frameless.OnStack(8));
    }

    @Test
    void aReturnAddressThatIsPushedBackIsElsewhere() {
        // push r10; ret
        assertThat(of("4152 c3").framelessAt(0)).isEqualTo(new Frameless.Elsewhere());
    }

    @Test
    void anEndlessLoopShowsNothing() {
        assertThat(of("ebfe").framelessAt(0)).isEqualTo(new Frameless.NotEvident());
    }

    @Test
    void aGettersVariableIsFoundInBothKindsOfCode() {
        assertThat(of("488b0510000000 c3").firstStaticAddress(0)).hasValue(0x17);
        assertThat(of("488d047f 488b04c500200000 c3").firstStaticAddress(0)).hasValue(0x2000);
        assertThat(of("c3 488b0510000000").firstStaticAddress(0)).isEmpty();
    }

    @Test
    void aReturnAddressFollowsACall() {
        CodeAhead code = of("90 ffd1 90");

        assertThat(code.followsCall(3)).isTrue();
        assertThat(code.followsCall(4)).isFalse();
    }
}
