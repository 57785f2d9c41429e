package dev.forensics.debug.events;

import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.forensics.linux.ForensicsException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/** A temporary file with the events of sources that were run to their end before those were due. */
final class EventSpool implements AutoCloseable {
    private static final int BLOCK_CHARACTERS = 1 << 16;
    private static final ObjectMapper MAPPER =
            JsonMapper.builder().disable(MapperFeature.USE_ANNOTATIONS).build();

    private final FileChannel file;

    private record Block(long position, int bytes, long firstNs) {}

    EventSpool() {
        try {
            file = FileChannel.open(
                    Files.createTempFile(
                            Path.of(Objects.requireNonNullElse(System.getenv("TMPDIR"), "/var/tmp")),
                            "forensics-events",
                            null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private static ForensicsException failure(IOException cause) {
        return new ForensicsException(
                "cannot sort the events in a temporary file (" + cause.getMessage()
                        + "); set TMPDIR, or ask for fewer with --pid or --since",
                cause);
    }

    /** Closes the source, and returns one with the same events. */
    EventSource drain(EventSource source) {
        Spooled spooled = new Spooled();
        try (source) {
            while (source.advance(spooled::add)) {
                spooled.storeBeyond(BLOCK_CHARACTERS);
            }
        }
        spooled.storeBeyond(0);
        return spooled;
    }

    private final class Spooled implements EventSource {
        private final Queue<Block> blocks = new ArrayDeque<>();
        private final Queue<DecodedEvent> events = new ArrayDeque<>();
        private long characters;

        void add(DecodedEvent event) {
            events.add(event);
            characters += event.text().length();
        }

        void storeBeyond(int mostCharacters) {
            if (characters <= mostCharacters) {
                return;
            }
            ByteArrayOutputStream packed = new ByteArrayOutputStream();
            try {
                MAPPER.writeValue(new DeflaterOutputStream(packed), events);
                long position = file.size();
                packed.writeTo(Channels.newOutputStream(file.position(position)));
                blocks.add(new Block(position, packed.size(), events.element().timeNs()));
            } catch (IOException e) {
                throw failure(e);
            }
            events.clear();
            characters = 0;
        }

        @Override
        public long timeNs() {
            return !events.isEmpty() ? events.element().timeNs() : blocks.isEmpty() ? 0 : blocks.element().firstNs;
        }

        @Override
        public boolean advance(Consumer<DecodedEvent> sink) {
            if (events.isEmpty() && !blocks.isEmpty()) {
                load(blocks.remove());
            }
            if (!events.isEmpty()) {
                sink.accept(events.remove());
            }
            return !events.isEmpty() || !blocks.isEmpty();
        }

        private void load(Block block) {
            try {
                byte[] packed =
                        Channels.newInputStream(file.position(block.position)).readNBytes(block.bytes);
                events.addAll(List.of(MAPPER.readValue(
                        new InflaterInputStream(new ByteArrayInputStream(packed)), DecodedEvent[].class)));
            } catch (IOException e) {
                throw failure(e);
            }
        }
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
