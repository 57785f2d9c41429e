package dev.forensics.linux.proc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Most containers lack the connector, so the other end of a socket pair plays the kernel too. */
class ExecEventsTest {
    private static final int TICKET = 41;
    private static final int FORK = 1;
    private static final int EXEC = 2;
    private static final int EXIT = 0x80000000;

    private Descriptor ours;
    private Descriptor kernel;

    @BeforeEach
    void connect() {
        NativeBuffer pair = NativeBuffer.arguments(8);
        int datagramsWithoutBlocking = 2 | 0x800;
        Kernel.require(Kernel.call(Call.SOCKETPAIR, 1, datagramsWithoutBlocking, 0, pair.address()), "make a pair");
        ours = Descriptor.require(pair.bytes().getInt(0), "open");
        kernel = Descriptor.require(pair.bytes().getInt(4), "open");
    }

    @AfterEach
    void disconnect() {
        ours.close();
        kernel.close();
    }

    private void send(int ticket, int what, int first, int second) {
        NativeBuffer message = NativeBuffer.arguments(76);
        message.bytes().putInt(28, ticket).putInt(36, what).putInt(52, first).putInt(56, second);
        Kernel.call(Call.WRITE, kernel.number(), message.address(), 76);
    }

    @Test
    void onlyExecsWakeTheReader() {
        send(TICKET + 1, 0, 0, 0);
        ExecEvents events = ExecEvents.subscribe(ours, TICKET).orElseThrow();

        send(0, FORK, 5, 5);
        send(0, EXIT, 5, 5);
        assertThat(events.descriptor().awaitReadable(0)).isFalse();

        send(0, EXEC, 8, 7);
        send(99, 0, 0, 0);
        send(0, EXEC, 9, 9);
        List<Integer> pids = new ArrayList<>();
        events.drain(pids::add);
        assertThat(pids).containsExactly(7, 9);
    }

    @Test
    void anAnswerToSomebodyElseIsNoSubscription() {
        send(TICKET + 2, 0, 0, 0);
        assertThat(ExecEvents.subscribe(ours, TICKET)).isEmpty();
    }

    @Test
    void aRefusalIsNoSubscription() {
        send(TICKET + 1, 0, Errno.EPERM, 0);
        assertThat(ExecEvents.subscribe(ours, TICKET)).isEmpty();
    }

    @Test
    void theKernelReportsAnExec() throws Exception {
        Optional<ExecEvents> opened = ExecEvents.open();
        assumeTrue(opened.isPresent(), "the process connector serves only the initial namespaces");
        try (ExecEvents events = opened.orElseThrow()) {
            Process child = new ProcessBuilder("true").start();
            child.waitFor();
            List<Integer> pids = new ArrayList<>();
            events.drain(pids::add);
            assertThat(pids).contains((int) child.pid());
        }
    }
}
