package dev.forensics.replay.gdb;

import dev.forensics.replay.gdb.inferior.ProgramFiles;
import dev.forensics.replay.gdb.inferior.Target;
import dev.forensics.replay.gdb.protocol.Session;
import dev.forensics.replay.gdb.transport.Connection;
import dev.forensics.replay.gdb.transport.Listener;
import dev.forensics.replay.inspect.Sysroot;
import dev.forensics.replay.travel.Timeline;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import java.util.function.Consumer;

/** Serves one timeline to one debugger at a time, on the thread that owns the timeline. */
public record GdbServer(Timeline timeline, Sysroot sysroot, Consumer<String> warnings) {
    /** Until a debugger kills the process or detaches, or the listener is closed. One that disconnects may come back. */
    public void serve(Listener listener) throws IOException {
        for (Optional<SocketChannel> peer; (peer = listener.accept()).isPresent(); ) {
            try (Target target = new Target(timeline);
                    Connection connection = Connection.open(peer.get(), target::interrupt)) {
                if (new Session(connection, target, new ProgramFiles(target, sysroot), warnings).run()) {
                    return;
                }
            }
        }
    }
}
