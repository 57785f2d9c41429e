package dev.forensics.tests.workloads;

import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** One of tests/workloads/services, and the clients that speak its protocol. */
class ScriptedService extends LoadedServer {
    /** One connection's life. No two have the same number. Returns how many replies it checked. */
    interface Protocol {
        int converse(LoadedServer server, int number) throws IOException;
    }

    final int secondPort = Native.freePort();
    private final String name;
    private final Protocol protocol;
    private final AtomicInteger sessions = new AtomicInteger();

    ScriptedService(String name, Path work, Protocol protocol) {
        super(work);
        this.name = name;
        this.protocol = protocol;
    }

    @Override
    public List<String> prepare() throws IOException {
        FileClients.writeSite(work);
        DirectoryClients.writeHosts(work);
        return List.of(SOURCES + "/services/start", name, String.valueOf(port), String.valueOf(secondPort));
    }

    @Override
    boolean isReady() throws IOException {
        return super.isReady() && session() > 0;
    }

    private int session() throws IOException {
        return protocol.converse(this, sessions.incrementAndGet());
    }

    @Override
    public long load(Duration duration) throws IOException {
        return Clients.run(duration, any -> session());
    }
}
