import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;

/** MarkedServer PORT MARK-PORT: the tests' server. It keeps what its one client on the second port sends, backwards. */
public final class MarkedServer {
    /** Outside the heap, where no collection moves it. */
    private static final ByteBuffer MARK = ByteBuffer.allocateDirect(256);

    public static void main(String[] arguments) throws IOException {
        try (ServerSocket marks =
                new ServerSocket(Integer.parseInt(arguments[1]), 1, InetAddress.getLoopbackAddress())) {
            Server.main(arguments);
            try (Socket client = marks.accept()) {
                byte[] sent = client.getInputStream().readAllBytes();
                for (int at = sent.length - 1; at >= 0; at--) {
                    MARK.put(sent[at]);
                }
            }
        }
    }
}
