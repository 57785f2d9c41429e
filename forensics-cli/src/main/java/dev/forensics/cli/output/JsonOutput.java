package dev.forensics.cli.output;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.forensics.trace.status.StoredIncident;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** JSON as every command prints it: one line of ASCII, snake_case names, and no fields for absent values. */
public final class JsonOutput {
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .addMixIn(StoredIncident.class, WithoutDaemonsNotes.class)
            .build()
            .setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);

    @JsonIgnoreProperties({"owner", "followUp", "follow_up"})
    private interface WithoutDaemonsNotes {}

    private JsonOutput() {}

    public static void print(Object value) {
        Terminal.print(text(value));
    }

    public static String text(Object value) {
        try {
            return MAPPER.writeValueAsString(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static <T> T read(InputStream json, Class<T> type) throws IOException {
        return MAPPER.readValue(json, type);
    }
}
