package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Four worker threads under nine GETs to one SET. Nothing is pinned. */
record MemcachedWorkload() implements MarkedWorkload {
    private static final String KEY = "watched-item";

    @Override
    public List<String> server(Workspace workspace, int port) {
        return words("memcached --listen=127.0.0.1 --threads=4 --user=nobody --port=" + port);
    }

    @Override
    public Turn load(Workspace workspace, int port, double seconds) throws IOException, InterruptedException {
        return Turn.parse(
                workspace.run(words(workspace.compile("saturate") + " " + port + " " + seconds + " memcached")));
    }

    @Override
    public void store(int port, String value) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            String request = "set " + KEY + " 0 0 " + value.length() + "\r\n" + value + "\r\n";
            socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
            socket.getInputStream().skipNBytes("STORED\r\n".length());
        }
    }

    /** In an item, one byte parts the key from the value. */
    @Override
    public long find(ProcessHandle server, String value) throws IOException {
        return ProcessUsage.find(server, KEY + "." + value) + KEY.length() + 1;
    }
}
