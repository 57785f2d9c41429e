package dev.forensics.daemon.container;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.daemon.host.Failures;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.Map;

/** The JSON and the pid files that runtimes write. */
final class RuntimeFiles {
    private static final ObjectMapper MAPPER = new ObjectMapper();
    private static final int LARGEST_JSON = 16 << 20;
    private static final int LARGEST_PID_FILE = 64;

    private RuntimeFiles() {}

    /** Opening a FIFO would hold up the watch for all containers. */
    private static byte[] read(Path file, int mostBytes) throws IOException {
        if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
            throw new IOException("it is no regular file");
        }
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(mostBytes + 1);
            if (bytes.length > mostBytes) {
                throw new IOException("it has more than " + mostBytes + " bytes");
            }
            return bytes;
        }
    }

    static JsonNode json(Path file) {
        try {
            return json(read(file, LARGEST_JSON), file.toString());
        } catch (IOException e) {
            throw Failures.cannot("read " + file, e);
        }
    }

    /** The parser's own message would quote the text, which may hold a container's secrets. */
    static JsonNode json(byte[] text, String source) {
        try {
            return MAPPER.readTree(text);
        } catch (IOException e) {
            throw new ForensicsException(source + " is no JSON.");
        }
    }

    static Map<String, String> strings(JsonNode object) {
        Map<String, String> strings = new HashMap<>();
        object.fieldNames()
                .forEachRemaining(key -> strings.put(key, object.path(key).asText("")));
        return strings;
    }

    static boolean holdsPid(Path file, int pid) {
        try {
            return new String(read(file, LARGEST_PID_FILE), StandardCharsets.US_ASCII)
                    .strip()
                    .equals(Integer.toString(pid));
        } catch (IOException gone) {
            return false;
        }
    }
}
