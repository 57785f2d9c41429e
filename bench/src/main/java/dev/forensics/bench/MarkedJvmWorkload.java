package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** The JVM's server. The value is sent backwards, so that no buffer on its way holds it too. */
final class MarkedJvmWorkload implements MarkedWorkload {
    private final RuntimeWorkload plain;
    private int markPort;

    MarkedJvmWorkload(RuntimeWorkload plain) {
        this.plain = plain;
    }

    @Override
    public List<String> server(Workspace workspace, int port) throws IOException, InterruptedException {
        String source =
                Workspace.HOME.resolve("tests/workloads/" + plain.source()).toString();
        workspace.run(List.of("javac", "-d", ".", source, Workspace.program("MarkedServer.java")));
        markPort = Workspace.freePort();
        return words("java -cp . MarkedServer " + port + " " + markPort);
    }

    @Override
    public Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException {
        return plain.load(workspace, port, seconds);
    }

    @Override
    public void store(int port, String value) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), markPort)) {
            String backwards = new StringBuilder(value).reverse().toString();
            socket.getOutputStream().write(backwards.getBytes(StandardCharsets.US_ASCII));
        }
    }

    @Override
    public long find(ProcessHandle server, String value) throws IOException {
        return ProcessUsage.find(server, value);
    }
}
