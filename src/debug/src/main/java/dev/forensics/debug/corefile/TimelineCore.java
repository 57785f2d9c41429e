package dev.forensics.debug.corefile;

import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.x86.formats.CoreRegisters;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.Comparator;

/** Core files of a timeline's moments. */
public final class TimelineCore {
    private TimelineCore() {}

    /** Of the present moment, with the thread whose turn it is selected. */
    public static void write(Timeline timeline, FileChannel out) throws IOException {
        int current = timeline.currentTid();
        CoreFile core = new CoreFile(
                timeline.process().pid(),
                timeline.process().command(),
                timeline.signal().map(TravelStop.Signal::number).orElse(0),
                timeline.threads().stream()
                        .sorted(Comparator.comparing(thread -> thread.tid() != current))
                        .toList(),
                timeline.mappings(),
                timeline.auxiliaryVector(),
                new CoreRegisters(timeline.manifest().host()::has));
        core.write(out, new CoreFile.Memory() {
            @Override
            public byte[] read(long address, int length) {
                return timeline.read(address, length);
            }

            @Override
            public RangeSet populated(Mapping mapping) {
                return timeline.dataPages(mapping);
            }
        });
    }
}
