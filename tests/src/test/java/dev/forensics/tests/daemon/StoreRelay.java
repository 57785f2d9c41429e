package dev.forensics.tests.daemon;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/** The network before a store. It counts what is sent, and fails at a chosen byte. */
final class StoreRelay implements AutoCloseable {
    final AtomicLong sent = new AtomicLong();
    /** Beyond this, what is sent is swallowed. */
    final AtomicLong stallsAt = new AtomicLong(Long.MAX_VALUE);
    /** A connection breaks once it has received so much. */
    final AtomicLong breaksAt = new AtomicLong(Long.MAX_VALUE);

    /** While it has no permit, what is sent waits. */
    final Semaphore gate = new Semaphore(1);

    private final ServerSocket listener;

    StoreRelay(int port, int storePort) throws IOException {
        listener = new ServerSocket(port, 50, InetAddress.getLoopbackAddress());
        inBackground(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket store = new Socket(InetAddress.getLoopbackAddress(), storePort);
                inBackground(() -> pass(client, store, true));
                inBackground(() -> pass(store, client, false));
            }
        });
    }

    private interface Work {
        void run() throws IOException;
    }

    private static void inBackground(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException expected) {
                // A socket has been closed.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private void pass(Socket from, Socket to, boolean isToStore) throws IOException {
        try (from;
                to) {
            byte[] buffer = new byte[64 << 10];
            long total = 0;
            for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
                total += count;
                gate.acquireUninterruptibly();
                gate.release();
                if (!isToStore && total > breaksAt.get()) {
                    return;
                } else if (!isToStore || sent.addAndGet(count) <= stallsAt.get()) {
                    to.getOutputStream().write(buffer, 0, count);
                }
            }
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
