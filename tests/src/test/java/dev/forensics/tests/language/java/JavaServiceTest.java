package dev.forensics.tests.language.java;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.tests.daemon.FailingService;
import dev.forensics.tests.language.LanguageSetup;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A service on Jetty, in the daemon's default mode. */
class JavaServiceTest {
    @TempDir
    Path directory;

    static Stream<Arguments> jvms() {
        return JavaPrograms.jvmsWith(1, "-Xmx128m");
    }

    /** Jetty and its log, from the tests' own class path. */
    private static String libraries() throws ReflectiveOperationException {
        List<String> jars = new ArrayList<>();
        for (String name : List.of("server.Server", "http.HttpURI", "io.Content", "util.Callback")) {
            jars.add(jarOf("org.eclipse.jetty." + name));
        }
        jars.add(jarOf("org.slf4j.Logger"));
        return String.join(":", jars);
    }

    private static String jarOf(String name) throws ClassNotFoundException {
        return Class.forName(name, false, JavaServiceTest.class.getClassLoader())
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .getPath();
    }

    @ParameterizedTest
    @MethodSource("jvms")
    void theReportNamesTheExceptionItsLineAndItsRequest(String jvm, String options) throws Exception {
        String libraries = libraries();
        JavaPrograms.compile(directory, "Shop", "-g", "-cp", libraries);
        JsonNode report = FailingService.run(
                        directory,
                        port -> List.of(jvm, options, "-cp", directory + ":" + libraries, "Shop", String.valueOf(port)),
                        number -> "/price?plan=gold&user=" + number,
                        "/price?plan=platinum&user=0")
                .reportRedacting("platinum", "no such plan", "/price?");

        System.out.println("the end was " + report.get("mode").asText());
        assertThat(report.at("/failure/type").asText())
                .as(report.get("summary").asText())
                .isEqualTo("java.lang.IllegalArgumentException");
        assertThat(report.at("/failure/message").asText()).isEqualTo("no such plan: platinum");
        assertThat(report.at("/failure/stack/0/function").asText()).isEqualTo("Shop.price");
        assertThat(report.at("/failure/stack/0/line").asInt())
                .isEqualTo(LanguageSetup.lineOf(JavaPrograms.source("Shop"), "// the throw"));
        assertThat(report.at("/request/summary").asText()).startsWith("GET /price?plan=platinum&user=0");
    }
}
