package dev.forensics.tests.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.forensics.tests.cli.BashSession;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A stripped program gets its symbols and its source from elfutils' server. */
class DebuginfodTest {
    private static BashSession shell;

    @BeforeAll
    static void record(@TempDir Path directory) throws Exception {
        shell = new BashSession(directory);
        Files.writeString(directory.resolve("half.c"), """
                int half(int *number) {
                    return *number / 2; /* from the server */
                }
                int main(void) {
                    return half(0);
                }
                """);
        shell.run("mkdir files && gcc -g \"$PWD/half.c\" -o files/full && strip files/full -o half")
                .succeeded();
        assertThat(shell.run("forensics record -o crash -- ./half").status()).isEqualTo(139);
    }

    private static String asking(int port) {
        return "export no_proxy='*' DEBUGINFOD_CACHE_PATH=$PWD/cache-%d DEBUGINFOD_URLS=http://127.0.0.1:%1$d; "
                .formatted(port);
    }

    /** The server takes no address to listen on, so it and its clients get a network that has only loopback. */
    @Test
    void reportsProbesAndGdbAskTheServers() throws Exception {
        assumeThat(shell.run("unshare -rn true").status())
                .as("a network namespace can be made")
                .isZero();
        String script = """
                python3 -c 'import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))'
                debuginfod -p 8002 -d :memory: -F files >server.log 2>&1 &
                trap "kill $!" EXIT
                id=$(readelf -n half | sed -n 's/.*Build ID: //p')
                until curl -qsf --noproxy '*' -o /dev/null "http://127.0.0.1:8002/buildid/$id/source$PWD/half.c"; do
                    kill -0 $! || exit
                    sleep 0.1
                done
                %s
                forensics report crash --time-limit 10m
                forensics probe crash --at half
                forensics replay crash --gdb --at crash -- -batch -ex 'info args'
                """.formatted(asking(8002));
        assertThat(shell.run("unshare -rn bash -e /dev/fd/3 3<<'END'\n" + script + "END\n")
                        .succeeded()
                        .out())
                .contains(
                        "half (half.c:2)", "| return *number / 2; /* from the server */", "number=0x0", "number = 0x0");
    }

    @Test
    void aSilentServerCostsOneTimeoutAndNoStack() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            BashSession.Result report = shell.run(asking(silent.getLocalPort())
                            + "DEBUGINFOD_TIMEOUT=1 DEBUGINFOD_RETRY_LIMIT=0 forensics report crash")
                    .succeeded();
            assertThat(report.err()).contains("DEBUGINFOD_URLS did not answer");
            assertThat(report.out()).contains("?? (half+0x", "__libc_start");
        }
    }
}
