package dev.forensics.debug.gdb;

import dev.forensics.debug.gdb.inferior.Inferior;
import dev.forensics.debug.gdb.inferior.MonitorExtension;
import dev.forensics.debug.gdb.inferior.ProgramFiles;
import dev.forensics.debug.gdb.protocol.GdbSession;
import dev.forensics.debug.gdb.transport.GdbListener;
import dev.forensics.debug.gdb.transport.PacketConnection;
import dev.forensics.debug.sysroot.Sysroot;
import dev.forensics.debug.travel.Timeline;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import java.util.function.Consumer;

/** Serves one timeline to one debugger at a time, on the thread that owns the timeline. */
public record GdbServer(Timeline timeline, Sysroot sysroot, MonitorExtension commands, Consumer<String> warnings) {
    /** Until a debugger kills the process or detaches, or the listener is closed. One that disconnects may come back. */
    public void serve(GdbListener listener) throws IOException {
        for (Optional<SocketChannel> peer; (peer = listener.accept()).isPresent(); ) {
            try (Inferior inferior = new Inferior(timeline);
                    PacketConnection connection = PacketConnection.open(peer.get(), inferior::interrupt)) {
                if (new GdbSession(connection, inferior, new ProgramFiles(inferior, sysroot), commands, warnings)
                        .run()) {
                    return;
                }
            }
        }
    }
}
