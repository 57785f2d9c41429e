package dev.forensics.tests.language.java;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.language.LanguageSetup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;

/** The programs of {@code tests/languages/java}, and the JVMs that run them. */
final class JavaPrograms {
    private JavaPrograms() {}

    static List<String> jvms() {
        return LanguageSetup.runtimes("java", "openjdk=21");
    }

    /** Each JVM with each set of options. The short form takes only the first {@code usual} sets. */
    static Stream<Arguments> jvmsWith(int usual, String... optionSets) {
        return jvms().stream()
                .flatMap(jvm -> Stream.of(optionSets)
                        .limit(LanguageSetup.IS_FULL ? optionSets.length : usual)
                        .map(options -> Arguments.of(jvm, options)));
    }

    static Path source(String program) {
        return LanguageSetup.SOURCES.resolve("java/" + program + ".java");
    }

    /** Such as {@code Orders.price (Orders.java:57)}, for the line with that comment. */
    static String place(String method, String comment) throws IOException {
        String program = method.substring(0, method.indexOf('.'));
        return method + " (" + program + ".java:" + LanguageSetup.lineOf(source(program), "// " + comment) + ")";
    }

    static void compile(Path directory, String program, String... options) {
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addAll(List.of(
                "-proc:none",
                "-encoding",
                "UTF-8",
                "-d",
                directory.toString(),
                source(program).toString(),
                source("Midpoint").toString()));
        assertThat(javax.tools.ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, arguments.toArray(String[]::new)))
                .isZero();
    }

    /** The words are separated by spaces. The JVM's file of counters would be memory shared with the outside. */
    static List<String> command(String jvm, Path directory, String words) {
        return Stream.concat(
                        Stream.of(jvm, "-Xmx64m", "-XX:-UsePerfData", "-cp", directory.toString()),
                        Stream.of(words.strip().split(" +")))
                .toList();
    }
}
