package dev.forensics.trace.checkpoint;

import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.Decoder;
import dev.forensics.trace.Encoder;
import java.util.List;

/**
 * Everything that replay needs in order to start a group at one moment, apart from the content of pages and files.
 *
 * @param continuous whether the events before lead up to it, so that it can verify them
 */
public record Checkpoint(
        long id, long timeNs, boolean continuous, List<ProcessImage> processes, List<SharedImage> sharedObjects) {

    /** Memory that several mappings may show. Its id is also its space, in which pages are keyed by offset. */
    public record SharedImage(long id, RangeSet storedPages) {}

    public byte[] encode() {
        Encoder out = new Encoder().varint(id).varint(timeNs).flag(continuous);
        out.list(processes, process -> process.encode(out));
        out.list(sharedObjects, object -> out.varint(object.id).pageRanges(object.storedPages));
        return out.toBytes();
    }

    public static Checkpoint decode(byte[] payload) {
        Decoder in = new Decoder(payload, 0, payload.length, "checkpoint");
        return new Checkpoint(
                in.varint(),
                in.varint(),
                in.flag(),
                in.list(() -> ProcessImage.decode(in)),
                in.list(() -> new SharedImage(in.varint(), in.pageRanges())));
    }
}
