package dev.forensics.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the scripts of bin/ in a scratch layout, with stand-ins for the programs that they build and exec. */
class ScriptsTest {
    private static final String PRINT_ENVIRONMENT = "tr '\\0' '\\n' </proc/$$/environ";

    @TempDir
    Path scratch;

    private Path root;

    private record Result(int status, List<String> out, List<String> err) {}

    @BeforeEach
    void copyScripts() throws Exception {
        root = Files.createDirectory(scratch.resolve("an odd=name"));
        Path bin = Path.of(System.getProperty("forensics.home"), "bin");
        assertThat(run("cp", "-R", bin.toString(), root.toString()).status()).isZero();
        Files.createSymbolicLink(scratch.resolve("forensics"), root.resolve("bin/forensics"));
    }

    @Test
    void runBecomesTheLauncher() throws Exception {
        script("lib/forensics-launch", "printf '%s\\n' $$ \"$@\"; exit 7");

        Result result = shell("echo $$; exec ./forensics run 'a b' '' '*'");

        String pid = result.out().get(0);
        assertThat(result).isEqualTo(new Result(7, List.of(pid, pid, "run", "a b", "", "*"), List.of()));
    }

    @Test
    void theEnvironmentIsTheCallers() throws Exception {
        script("lib/forensics-launch", PRINT_ENVIRONMENT);

        Result result = shell("env -i PATH=/usr/bin:/bin OLDPWD=/gone PS1=x name=mine a.b=c ./forensics run");

        assertThat(result.out())
                .containsExactlyInAnyOrder("PATH=/usr/bin:/bin", "OLDPWD=/gone", "PS1=x", "name=mine", "a.b=c");
    }

    @Test
    void javaLearnsTheInheritedDescriptors() throws Exception {
        script("jdk/bin/java", PRINT_ENVIRONMENT);
        script("lib/cli/forensics-cli.jar", "");
        script("lib/forensics-launch", "shift 2; exec \"$@\"");
        String record = "JAVA_HOME='an odd=name/jdk' ./forensics record";

        assertThat(shell(record).out()).contains("FORENSICS_INHERITED_FDS=");
        assertThat(shell(record + " 3</dev/null 9>&2 12>&2").out()).contains("FORENSICS_INHERITED_FDS=3,9,12");
    }

    @Test
    void theDemoAsksForGdbAndRunsWithoutIt() throws Exception {
        script("jdk/bin/java", "echo ran");
        for (String product :
                List.of("forensics-launch", "cli/forensics-cli.jar", "daemon/quarkus-run.jar", "demo/server")) {
            script("lib/" + product, "");
        }

        Result result = shell("mkdir few && ln -s /usr/bin/{dirname,readlink,nice} few"
                + " && PATH=$PWD/few JAVA_HOME='an odd=name/jdk' ./forensics demo");

        assertThat(result.out()).containsExactly("ran");
        assertThat(result.err()).singleElement().asString().endsWith("packages: gdb");
    }

    @Test
    void anIncompleteReleaseGetsOneLine() throws Exception {
        Result result = shell("./forensics run");

        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).singleElement().asString().contains("lib/forensics-launch is missing");
    }

    @Test
    void aCheckoutBuildsOnceAndAgainAfterAnEdit() throws Exception {
        Path source = checkoutWithLauncher();

        Result concurrent = shell("./forensics run & ./forensics run; wait");
        assertThat(concurrent.out()).containsExactly("first", "first");
        assertThat(concurrent.err()).containsOnlyOnce("compiling");
        assertThat(shell("./forensics run").err()).isEmpty();

        script(source.toString(), "echo second");
        Files.setLastModifiedTime(source, FileTime.from(Instant.now()));
        assertThat(shell("./forensics run").out()).containsExactly("second");
    }

    @Test
    void aFailedBuildRunsNothing() throws Exception {
        Path source = checkoutWithLauncher();
        assertThat(shell("./forensics run").status()).isZero();
        Files.delete(source);

        Result result = shell("./forensics run");

        assertThat(result.status()).isEqualTo(2);
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).last().asString().contains("could not build the launcher");
    }

    private Path checkoutWithLauncher() throws IOException {
        Path source = script("src/agent/src/main/launch", "echo first");
        Files.writeString(root.resolve("pom.xml"), "");
        Files.writeString(
                root.resolve("src/agent/Makefile"),
                "all:\n\techo compiling\n\tinstall -D src/main/launch target/native/forensics-launch\n");
        return source;
    }

    private Path script(String name, String body) throws IOException {
        Path file = root.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, "#!/bin/sh\n" + body + "\n");
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    private Result shell(String command) throws IOException, InterruptedException {
        return run("bash", "-c", command);
    }

    private Result run(String... command) throws IOException, InterruptedException {
        Path out = scratch.resolve("out");
        Path err = scratch.resolve("err");
        Process process = new ProcessBuilder(command)
                .directory(scratch.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
        try {
            assertThat(process.waitFor(60, TimeUnit.SECONDS))
                    .as(String.join(" ", command))
                    .isTrue();
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().waitFor();
        }
        return new Result(process.exitValue(), Files.readAllLines(out), Files.readAllLines(err));
    }
}
