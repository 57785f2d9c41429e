package dev.forensics.trace.incident;

import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameHeader;
import dev.forensics.trace.frame.FrameType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Damages one frame of an incident, and then makes every checksum and the index agree with it. */
final class IncidentForgery {
    private static final int[] EDGES = {0, 1, 2, 3, 4, 16, 18, 19, 0x7f, 0x80, 0xff};
    private static final int CHECKSUMS_OFFSET = 24;

    private IncidentForgery() {}

    static byte[] mutate(byte[] incident, List<FrameLocation> locations, Random random) throws IOException {
        List<byte[]> frames = new ArrayList<>();
        for (FrameLocation location : locations) {
            int start = (int) location.position();
            frames.add(Arrays.copyOfRange(
                    incident, start, start + location.header().frameLength()));
        }
        int victim = random.nextInt(frames.size());
        byte[] frame = frames.get(victim);
        FrameHeader header = locations.get(victim).header();
        switch (random.nextInt(6)) {
            case 0 -> frames.remove(victim);
            case 1 -> frames.add(random.nextInt(frames.size()), frame);
            case 2 -> frames.set(victim, withChangedPayload(new Frame(header, frame), random));
            case 3 -> change(frame, FrameHeader.BYTES, frame.length, random);
            default -> change(frame, 0, CHECKSUMS_OFFSET, random);
        }
        Binary.wrap(frame)
                .position(CHECKSUMS_OFFSET)
                .putLong(Binary.checksum(frame, FrameHeader.BYTES, header.pageCount() * Long.BYTES))
                .putLong(Binary.checksum(frame, header.bodyOffset(), header.bodyLength()));
        Binary.sign(frame, 0, FrameHeader.BYTES);

        byte[] forged = new byte[incident.length * 3];
        ByteBuffer out = Binary.wrap(forged).put(incident, 0, IncidentLayout.MARK_BYTES);
        frames.forEach(out::put);
        frames.forEach(each -> out.put(each, 0, FrameHeader.BYTES));
        out.put(IncidentLayout.mark(
                IncidentLayout.TRAILER_MAGIC, random.nextInt(30) == 0 ? random.nextInt(-2, 40) : frames.size()));
        return Arrays.copyOf(forged, out.position());
    }

    private static byte[] withChangedPayload(Frame frame, Random random) throws IOException {
        byte[] payload = Arrays.copyOf(frame.payload(), Math.max(1, frame.header.rawLength()));
        change(payload, 0, payload.length, random);
        try (FrameEncoder encoder = new FrameEncoder()) {
            FrameHeader header = frame.header;
            Frame changed = header.type() == FrameType.PAGES
                    ? encoder.encodePages(header.sequence(), header.owner(), frame.addresses(), payload)
                    : encoder.encode(header.type(), header.sequence(), header.owner(), payload);
            return Arrays.copyOf(changed.bytes, changed.length());
        }
    }

    private static void change(byte[] bytes, int from, int to, Random random) {
        bytes[random.nextInt(from, to)] =
                (byte) (random.nextBoolean() ? EDGES[random.nextInt(EDGES.length)] : random.nextInt());
    }
}
