package dev.forensics.cli;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import java.util.function.Function;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Option values with units. */
public final class Converters {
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

    static <T> T convert(Function<String, T> parser, String text) {
        try {
            return parser.apply(text);
        } catch (ForensicsException e) {
            throw new TypeConversionException(e.getMessage());
        }
    }
}
