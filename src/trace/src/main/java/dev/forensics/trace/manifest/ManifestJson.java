package dev.forensics.trace.manifest;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.forensics.trace.Decoder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** The JSON of manifests and notes. Unknown fields are passed over, so that later versions can add some. */
final class ManifestJson {
    private static final ObjectMapper MAPPER = createMapper();

    private ManifestJson() {}

    private static ObjectMapper createMapper() {
        ObjectMapper mapper = JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .build()
                .setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);
        for (Class<?> type : List.of(String.class, List.class)) {
            mapper.configOverride(type).setSetterInfo(JsonSetter.Value.construct(Nulls.FAIL, Nulls.FAIL));
        }
        return mapper;
    }

    static byte[] encode(Object value) {
        try {
            return MAPPER.writeValueAsBytes(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static <T> T decode(byte[] json, Class<T> type, String subject) {
        try {
            T value = MAPPER.readValue(json, type);
            if (value == null) {
                throw Decoder.damaged(subject);
            }
            return value;
        } catch (IOException malformed) {
            throw Decoder.damaged(subject);
        }
    }
}
