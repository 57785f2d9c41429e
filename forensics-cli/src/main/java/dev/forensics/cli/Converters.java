package dev.forensics.cli;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.store.age.Recipients;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Option values with units. */
public final class Converters {
    private static final int REPLACEMENT_CHARACTER = 0xfffd;

    private Converters() {}

    public static final class Bytes implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return Converters.convert(Units::parseBytes, text);
        }
    }

    public static final class CpuBaseline implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            return Converters.convert(Units::parseCpuBaseline, text);
        }
    }

    public static final class PublicKey implements ITypeConverter<String> {
        @Override
        public String convert(String text) {
            return Converters.convert(Recipients::parseKey, text);
        }
    }

    /** Also gives the names, for the help and for completion. */
    public static final class Mode implements ITypeConverter<RecordingMode>, Iterable<String> {
        @Override
        public RecordingMode convert(String text) {
            return Converters.convert(RecordingMode::parse, text);
        }

        @Override
        public Iterator<String> iterator() {
            return Stream.of(RecordingMode.values()).map(RecordingMode::label).iterator();
        }
    }

    /** The JVM has replaced bytes that are not UTF-8, so such a name would mean another file. */
    static Path path(String text) {
        if (text.isEmpty() || text.indexOf(REPLACEMENT_CHARACTER) >= 0) {
            throw new TypeConversionException("'" + text + "' is not a file name in UTF-8");
        }
        return Path.of(text);
    }

    static <T> T convert(Function<String, T> parser, String text) {
        try {
            return parser.apply(text);
        } catch (ForensicsException e) {
            throw new TypeConversionException(e.getMessage());
        }
    }
}
