package dev.forensics.tests.gdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.cli.debug.LanguageCommands;
import dev.forensics.debug.gdb.GdbServer;
import dev.forensics.debug.gdb.transport.GdbListener;
import dev.forensics.debug.gdb.transport.PacketConnection;
import dev.forensics.debug.sysroot.Sysroot;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.trace.incident.IncidentFile;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Speaks the protocol by hand: what gdb never sends, and what no debugger should. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class PacketTest {
    private static final long SEED = 20261225;
    private static final String ALPHABET = "0123456789abcdef,:;.-=p}*\0\3\377xyz";
    private static final List<String> NUMBERS = List.of(
            "0",
            "1",
            "8",
            "-1",
            "7fffffff",
            "80000000",
            "7ffffffff000",
            "7fffffffffffffff",
            "8000000000000000",
            "ffffffffffffffff",
            "10000000000000000");

    /** Each % becomes a number. */
    private static final List<String> TEMPLATES =
            List.of(("? g G% p% P%=% P10=%%  m%,% M%,%:% M%,1:cc Hg% Hc% Hc0 Hg0 Hgp%.% T% c s C% S%;% bc bs"
                            + " vCont? vCont;s:% vCont;r%,%:%;c vCont;C%:p%.-1 vCont;s Z%,%,% z%,%,% Z0,%,1 Z2,%,% Z4,%,8 z2,%,% QPassSignals:%;% qC qfThreadInfo qSupported:%"
                            + " qXfer:features:read:target.xml:%,% qXfer:threads:read::%,% qXfer:libraries-svr4:read::%,% qXfer:auxv:read::%,% qXfer:siginfo:read::%,%"
                            + " qXfer:exec-file:read::%,% qSymbol:%:% qGetTLSAddr:%,%,% qRcmd,% qRcmd,676f746f20% vFile:open:%,%,% vFile:open:2f70726f632f312f6d617073,0,0"
                            + " vFile:pread:%,%,% vFile:fstat:% vFile:close:%")
                    .split(" ", -1));

    @TempDir
    static Path directory;

    private static Path incident = Path.of("");

    @BeforeAll
    static void record() throws IOException {
        incident = Fixtures.record(directory, "basics/hello.c").incident();
    }

    /** A client, and a server on another thread whose failure fails the test. */
    private static final class Wire implements AutoCloseable {
        private final GdbListener listener = GdbListener.open(GdbListener.parse("127.0.0.1:0"));
        private final CompletableFuture<Void> server =
                CompletableFuture.runAsync(this::serve, task -> new Thread(task).start());
        private final Socket socket =
                new Socket("127.0.0.1", Integer.parseInt(listener.name().replaceFirst(".*:", "")));
        private final InputStream in = new BufferedInputStream(socket.getInputStream());

        Wire() throws IOException {
            socket.setSoTimeout((int) TimeUnit.MINUTES.toMillis(2));
            socket.setTcpNoDelay(true);
        }

        private void serve() {
            try (IncidentFile file = IncidentFile.open(incident);
                    Timeline timeline = Timeline.open(file, 0)) {
                Sysroot sysroot = new Sysroot(file, Files.createTempDirectory(directory, "sysroot"));
                LanguageCommands commands =
                        new LanguageCommands(file, timeline, Files.createTempDirectory(directory, "files"));
                new GdbServer(timeline, sysroot, commands, warning -> {}).serve(listener);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        void write(String bytes) throws IOException {
            socket.getOutputStream().write(bytes.getBytes(StandardCharsets.ISO_8859_1));
        }

        char read() throws IOException {
            int next = in.read();
            assertThat(next).as("the connection is open").isNotNegative();
            return (char) next;
        }

        static String frame(String data) {
            return "$%s#%02x".formatted(data, data.chars().sum() & 0xff);
        }

        String receive() throws IOException {
            StringBuilder frame = new StringBuilder().append(read());
            while (frame.length() < 4 || frame.charAt(frame.length() - 3) != '#') {
                frame.append(read());
            }
            String data = frame.substring(1, frame.length() - 3);
            assertThat(frame).hasToString(frame(data));
            return data.matches("O([0-9a-f]{2})+") ? receive() : data;
        }

        String ask(String packet) throws IOException {
            write(frame(packet));
            assertThat(read()).as(packet).isEqualTo('+');
            return receive();
        }

        @Override
        public void close() throws IOException {
            socket.close();
            listener.close();
            server.join();
        }
    }

    @Test
    void followsTheManualsRulesForFrames() throws IOException {
        try (Wire wire = new Wire()) {
            wire.write("noise$?#00");
            assertThat(wire.read()).isEqualTo('-');
            wire.write(Wire.frame("q".repeat(100_000)));
            assertThat(wire.read()).isEqualTo('-');
            String stop = wire.ask("?");
            assertThat(stop).matches("T05thread:[0-9a-f]+;");
            wire.write("-");
            assertThat(wire.receive()).isEqualTo(stop);
            for (String unknown : List.of("", "vMustReplyEmpty", "qCRC:0,1", "Z3,1000,1", "qXfer:osdata:read::0,1")) {
                assertThat(wire.ask(unknown)).as(unknown).isEmpty();
            }
            assertThat(wire.ask("vCont")).isEqualTo("E01");
            assertThat(wire.ask("m" + Long.toHexString(Abi.FEED_START) + ",8"))
                    .as("the agent's memory")
                    .isEqualTo("E01");
            assertThat(wire.ask("qXfer:features:read:target.xml:0,5")).isEqualTo("m<?xml");
            assertThat(wire.ask("qXfer:features:read:target.xml:fffff,5")).isEqualTo("l");
            assertThat(wire.ask("qXfer:features:read:target.xml:0,0")).isEqualTo("E01");
            assertThat(wire.ask("qXfer:auxv:read:other:0,8")).isEqualTo("E00");
            assertThat(wire.ask("vFile:close:-1")).isEqualTo("F-1,9");
            assertThat(wire.ask("P14=01000000")).as("a write to ds").isEqualTo("E01");
            wire.write("\3");
            assertThat(wire.ask("c")).as("an interrupt waits for the next move").startsWith("T02");
            assertThat(wire.ask("c")).startsWith("T05replaylog:end;");
            assertThat(wire.ask("bc")).startsWith("T05replaylog:begin;");
            assertThat(wire.ask("QStartNoAckMode")).isEqualTo("OK");
            wire.write(Wire.frame("D"));
            assertThat(wire.receive()).isEqualTo("OK");
        }
    }

    @Test
    void answersEveryDamagedPacketAndKeepsTheRecording() throws IOException {
        Random random = new Random(Long.getLong("forensics.seed", SEED));
        try (Wire wire = new Wire()) {
            String registers = wire.ask("g");
            List<String> numbers = new ArrayList<>(NUMBERS);
            // The damage depends on a packet's length, which must not depend on the thread's number.
            numbers.add("%06x".formatted(Integer.parseInt(wire.ask("qC").substring(2), 16)));
            for (String register : List.of("p7", "p10")) {
                numbers.add(Long.toHexString(Long.reverseBytes(HexFormat.fromHexDigitsToLong(wire.ask(register)))));
            }
            for (int i = 0; i < Integer.getInteger("forensics.packets", 3000); i++) {
                StringBuilder packet = new StringBuilder(Pattern.compile("%")
                        .matcher(pick(TEMPLATES, random))
                        .replaceAll(unused -> pick(numbers, random)));
                while (packet.length() > 1 && random.nextInt(4) == 0) {
                    int at = 1 + random.nextInt(packet.length() - 1);
                    packet.replace(
                            at,
                            at + random.nextInt(3),
                            random.nextBoolean() ? "" : "" + ALPHABET.charAt(random.nextInt(ALPHABET.length())));
                }
                // Moves are slow, so most are left out.
                if (!packet.toString().matches("(?s)(vCont;|b|[cCsS]).*") || random.nextInt(10) == 0) {
                    assertThat(wire.ask(packet.toString()).length())
                            .isLessThanOrEqualTo(PacketConnection.LONGEST_PACKET);
                }
            }
            wire.ask("qRcmd," + HexFormat.of().formatHex("goto start".getBytes(StandardCharsets.US_ASCII)));
            wire.ask("Hg0");
            assertThat(wire.ask("g")).isEqualTo(registers);
        }
    }

    private static String pick(List<String> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
