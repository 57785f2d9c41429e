package dev.forensics.linux.abi;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ErrnoAndSignalsTest {
    @Test
    void namesErrors() {
        assertThat(Errno.name(2)).isEqualTo("ENOENT");
        assertThat(Errno.describe(2)).isEqualTo("No such file or directory");
        assertThat(Errno.name(Errno.EWOULDBLOCK)).isEqualTo("EAGAIN");
        assertThat(Errno.name(999)).isEqualTo("errno_999");
    }

    @Test
    void namesSignals() {
        assertThat(Signals.name(11)).isEqualTo("SIGSEGV");

        assertThat(Signals.name(33)).isEqualTo("SIG33");
        assertThat(Signals.name(34)).isEqualTo("SIGRTMIN");
        assertThat(Signals.name(37)).isEqualTo("SIGRTMIN+3");
        assertThat(Signals.name(65)).isEqualTo("SIG65");
    }
}
