package dev.forensics.daemon.host;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.forensics.linux.log.Log;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;

/** JSON in snake_case, for the control API and the daemon's small files. */
public final class DaemonJson {
    private static final Logger LOG = Log.of(DaemonJson.class);
    private static final ObjectMapper MAPPER = new ObjectMapper()
            .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES);

    private DaemonJson() {}

    public static String encode(Object value) {
        try {
            return MAPPER.writeValueAsString(value) + "\n";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Empty if the file is missing or damaged. It may lack only the fields that came after its release. */
    public static <T> Optional<T> read(Path file, Class<T> type, String... newerFields) {
        try {
            JsonNode tree = MAPPER.readValue(Files.readAllBytes(file), JsonNode.class);
            if (tree instanceof ObjectNode object) {
                Stream.of(newerFields).filter(field -> !object.has(field)).forEach(object::putNull);
            }
            return Optional.ofNullable(MAPPER.treeToValue(tree, type));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            LOG.warn("ignoring {}, which is damaged or unreadable", file);
            LOG.debug("{}: {}", file, Failures.reason(e));
            return Optional.empty();
        }
    }

    /** Replaces the file atomically. */
    public static void write(Path file, Object value, boolean syncs) {
        Path next = file.resolveSibling("." + file.getFileName() + ".next");
        try {
            Files.writeString(next, encode(value));
            if (syncs) {
                DataDirectory.sync(next);
            }
            Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            DataDirectory.delete(next);
            throw Failures.cannot("write " + file, e);
        }
    }
}
