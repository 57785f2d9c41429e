package dev.forensics.daemon.container;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.daemon.host.Failures;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** The JSON and the pid files that runtimes write. */
final class RuntimeFiles {
    private static final ObjectMapper MAPPER = new ObjectMapper();

    private RuntimeFiles() {}

    static JsonNode json(Path file) {
        try {
            return json(Files.readAllBytes(file), file.toString());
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
            return new String(Files.readAllBytes(file), StandardCharsets.US_ASCII)
                    .strip()
                    .equals(Integer.toString(pid));
        } catch (IOException gone) {
            return false;
        }
    }
}
