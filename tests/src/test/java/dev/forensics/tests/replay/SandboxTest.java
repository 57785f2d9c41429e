package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Code that an altered incident steers off the recording reaches no file, socket or process. */
class SandboxTest {
    private static final List<String> ATTEMPTS = List.of("", "creat", "connect", "kill");
    private static final int THROUGH_THE_GADGET = 4;

    @Test
    void replayedCodeCannotGetOut(@TempDir Path directory) throws IOException, InterruptedException {
        Path file = directory.resolve("escaped");
        Process bystander = new ProcessBuilder("sleep", "300").start();
        try (ServerSocketChannel listener =
                        ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                Recorded run = new Recorded(
                        directory,
                        Recorded.whole(),
                        List.of(
                                TestPrograms.build("fixtures/escape_attempts.c").toString(),
                                file.toString(),
                                String.valueOf(listener.socket().getLocalPort()),
                                String.valueOf(bystander.pid())),
                        "MIDPOINT=1")) {
            assertThat(run.awaitEnd()).isZero();
            run.seal();
            long choiceAddress = Long.decode(run.stdout().strip());

            for (int choice :
                    new int[] {1, 2, 3, 1 + THROUGH_THE_GADGET, 2 + THROUGH_THE_GADGET, 3 + THROUGH_THE_GADGET}) {
                Path altered = directory.resolve(choice + ".incident");
                IncidentFile.rewrite(run.incident(), altered, new IncidentFile.Editor() {
                    @Override
                    public void page(long space, long address, byte[] bytes) {
                        bytes[8] = address == choiceAddress ? (byte) choice : bytes[8];
                    }
                });
                assertThat(Replayed.of(altered, 0, 2)
                                .result()
                                .divergences()
                                .get(0)
                                .detail())
                        .endsWith("the program called " + ATTEMPTS.get(choice % THROUGH_THE_GADGET));
            }

            assertThat(file).doesNotExist();
            listener.configureBlocking(false);
            assertThat(listener.accept()).isNull();
            assertThat(bystander.isAlive()).isTrue();
        } finally {
            bystander.destroyForcibly().waitFor();
        }
    }
}
