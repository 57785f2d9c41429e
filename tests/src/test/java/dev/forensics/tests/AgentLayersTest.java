package dev.forensics.tests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the agent's {@code make check} on a copy of its source, as it is and with one fault at a time. */
class AgentLayersTest {
    @TempDir
    static Path copy;

    @BeforeAll
    static void copyAgent() {
        Path agent = Path.of(System.getProperty("forensics.home"), "src/agent");
        assertThat(Native.run(agent, "cp", "-R", "Makefile", "check-layers", "src", copy.toString()))
                .isEqualTo(new Native.Result(0, ""));
    }

    @Test
    void theFoldersCallOneWay() {
        assertThat(check()).isEqualTo(new Native.Result(0, ""));
    }

    @Test
    void refusesAnUpwardCall() throws IOException {
        assertThat(complaintAbout("log/added.c", "void settle(void); void added(void) { settle(); }"))
                .contains("log/added.c uses resume/settle.c (settle)");
    }

    @Test
    void refusesAnUpwardInclude() throws IOException {
        assertThat(complaintAbout("core/added.c", "#include \"log/log.h\""))
                .contains("core/added.c uses log/log.h (#include)");
    }

    @Test
    void refusesACycleInsideAFolder() throws IOException {
        assertThat(complaintAbout("token/release.c", "void added(void) { yield_token(this_thread()); }"))
                .contains("token/release.c", "token/acquire.c", "cycle");
    }

    @Test
    void refusesAFolderWithoutAPlace() throws IOException {
        assertThat(complaintAbout("added/added.c", "#include \"core/core.h\""))
                .contains("added is missing from layers.txt");
    }

    @Test
    void refusesARegisterNameOutsideItsFolder() throws IOException {
        assertThat(complaintAbout("tasks/exit.c", "u64 added(void) { return this_thread()->registers.rbx; }"))
                .contains("belongs in x86: tasks/exit.c");
    }

    private static String complaintAbout(String file, String addedLine) throws IOException {
        Path source = copy.resolve("src/main/c").resolve(file);
        String original = Files.exists(source) ? Files.readString(source) : "";
        Files.createDirectories(source.getParent());
        Files.writeString(source, original + addedLine + "\n");
        try {
            Native.Result result = check();
            assertThat(result.status()).isNotZero();
            return result.output();
        } finally {
            if (original.isEmpty()) {
                Files.delete(source);
            } else {
                Files.writeString(source, original);
            }
        }
    }

    private static Native.Result check() {
        return Native.run(copy, "make", "-s", "check");
    }
}
