package dev.forensics.tests.gdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.debug.sysroot.ElfNames;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ElfNamesTest {
    private static final String SOURCE = """
            struct entry { int Q7; int longer_Q7_member; } gr\\u00fc\\u00dfe_entry;
            int function_Q7(int Q7) { return Q7; }
            int main(void) { return function_Q7(0); }
            """;

    @TempDir
    Path directory;

    private String askGdb(Path file) throws IOException {
        return Native.run(
                        directory,
                        List.of(
                                "gdb",
                                "-nx",
                                "-batch",
                                "-ex",
                                "ptype struct entry",
                                "-ex",
                                "info functions",
                                "-ex",
                                "info variables",
                                "-ex",
                                "info line main",
                                file.toString()))
                .output();
    }

    private void run(String command) throws IOException {
        Native.Result result = Native.run(directory, List.of("sh", "-c", command));
        assertThat(result.status()).as(result.output()).isZero();
    }

    /** No compiler takes such names, so they are put into its output. Short ones lie in the entries themselves. */
    private Path build(String flags, String compression) throws IOException {
        Files.writeString(directory.resolve("file_Q7.c"), SOURCE);
        run("gcc " + flags + " file_Q7.c -o a");
        Path file = directory.resolve("a");
        String bytes = Files.readString(file, StandardCharsets.ISO_8859_1);
        Files.writeString(file, bytes.replaceAll("Q7(?=[\0_.])", "\033c"), StandardCharsets.ISO_8859_1);
        run("objcopy --compress-debug-sections=" + compression + " a");
        return file;
    }

    @ParameterizedTest
    @CsvSource({"-gdwarf-5, none", "-gdwarf-4 -fdebug-types-section, zlib", "-gdwarf-2, zlib-gnu", "-g -gdwarf64, zstd"
    })
    void gdbShowsEveryNameAndNoEscape(String flags, String compression) throws IOException {
        assumeTrue(
                Native.run(directory, List.of("objcopy", "--help")).output().contains(compression),
                "this objcopy lacks " + compression);
        Path file = build(flags, compression);
        String raw = askGdb(file);
        assumeTrue(raw.contains("struct entry {") || !compression.equals("zstd"), "this gdb lacks zstd");
        assertThat(raw).contains("int \033c;", "longer_\033c_member", "function_\033c", "file_\033c.c");
        ElfNames.clean(file);
        assertThat(askGdb(file)).isEqualTo(raw.replace('\033', '?'));
    }

    @Test
    void damageIsNoException() throws IOException {
        byte[] intact = Files.readAllBytes(build("-g", "none"));
        for (int seed = 0; seed < 300; seed++) {
            byte[] bytes = intact.clone();
            Random random = new Random(seed);
            random.ints(20, bytes.length * 3 / 4, bytes.length).forEach(at -> bytes[at] = (byte) random.nextInt());
            Path file = Files.write(directory.resolve("damaged" + seed), bytes);
            ElfNames.clean(file);
            assertThat(file).as("seed %d", seed).hasSize(bytes.length);
        }
    }
}
