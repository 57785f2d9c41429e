package dev.forensics.tests.language.rust;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.tests.daemon.FailingService;
import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(
        named = "forensics.languages.full",
        matches = "true",
        disabledReason = "hyper takes long to build; bin/test-languages runs it")
class RustServiceTest {
    private static final Path SHOP = LanguageSetup.SOURCES.resolve("rust/shop");

    @Test
    void namesTheRequestThatAHandlerDiedFrom(@TempDir Path directory) throws Exception {
        String shop = build().toString();
        JsonNode report = FailingService.run(
                        directory,
                        port -> List.of(shop, String.valueOf(port)),
                        number -> "/price?user=u" + number + "&plan=" + number % 3,
                        "/price?user=mallory&plan=7")
                .reportRedacting("mallory", "the len is 3", "/price?");
        JsonNode frame = report.at("/failure/stack/0");
        assertThat(report.at("/failure/message").asText()).endsWith("the len is 3 but the index is 7");
        assertThat(frame.path("line").asInt()).isEqualTo(LanguageSetup.lineOf(SHOP.resolve("src/main.rs"), "// fails"));
        assertThat(frame.path("locals").findValuesAsText("value")).containsExactly("\"mallory\"", "7");
        assertThat(report.at("/request/summary").asText()).contains("GET /price?user=mallory&plan=7");
    }

    /** From Debian's crates, in a copy that is kept for the next run, since cargo writes beside the manifest. */
    private static Path build() throws IOException {
        Path copy = Files.createDirectories(TestPrograms.HOME.resolve("target/runtimes"));
        assertThat(Native.run(copy, "cp", "-ru", SHOP.toString(), ".").status()).isZero();
        Native.Result result = Native.run(
                copy.resolve("shop"),
                "env",
                "RUSTC=/usr/bin/rustc",
                "/usr/bin/cargo",
                "build",
                "--offline",
                "--config=source.crates-io.replace-with='debian'",
                "--config=source.debian.directory='/usr/share/cargo/registry'");
        assertThat(result.status()).as(result.output()).isZero();
        return copy.resolve("shop/target/debug/shop");
    }
}
