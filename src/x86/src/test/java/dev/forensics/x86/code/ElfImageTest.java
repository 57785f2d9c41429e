package dev.forensics.x86.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.FunctionRange;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ElfImageTest {
    private static final String TWO_FUNCTIONS = """
            func _start; nop; ret; endfunc
            .p2align 4; .type sized, @function; sized: nop; nop; ret; .size sized, . - sized
            """;

    @TempDir
    Path folder;

    @Test
    void agreesWithReadelfOnLibc() throws Exception {
        ElfImage libc = Toolchain.load(Toolchain.LIBC);
        String report = Toolchain.run("readelf", "--debug-dump=frames,no-follow-links", Toolchain.LIBC.toString());

        List<MatchResult> frames = Pattern.compile("pc=(\\w+)\\.\\.(\\w+)")
                .matcher(report)
                .results()
                .toList();
        long unknown = 0;
        for (MatchResult frame : frames) {
            long address = Long.parseLong(frame.group(1), 16);
            long start = libc.fileOffsetOf(address).orElseThrow();
            long end = start + Long.parseLong(frame.group(2), 16) - address;
            if (libc.functionAt(end - 1).isEmpty()) {
                unknown++;
            } else {
                assertThat(libc.functionAt(end - 1)).contains(new FunctionRange(start, end));
            }
        }
        assertThat(frames).hasSizeGreaterThan(1000);
        assertThat(unknown).as("only the signal restorer is left out").isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Wl,--eh-frame-hdr", "-Wl,--no-eh-frame-hdr"})
    void takesRangesFromUnwindTablesAndThenFromSymbols(String option) throws Exception {
        Path file = Toolchain.assemble(folder, TWO_FUNCTIONS, "-static", option);
        ElfImage elf = Toolchain.load(file);
        long start = elf.entryPoint().orElseThrow();
        assertThat(elf.functionAt(start + 1)).contains(new FunctionRange(start, start + 2));
        assertThat(elf.functionAt(start + 2)).isEmpty();
        assertThat(elf.functionAt(start + 18)).contains(new FunctionRange(start + 16, start + 19));

        ElfImage stripped = Toolchain.load(Toolchain.strip(file));
        assertThat(stripped.functionAt(start)).contains(new FunctionRange(start, start + 2));
        assertThat(stripped.functionAt(start + 18)).isEmpty();
    }

    @Test
    void knowsWhenItHasNoFunctionStarts() throws Exception {
        Path file = Toolchain.assemble(folder, ".globl _start; .type _start, @function; _start: ret", "-static");
        assertThat(Toolchain.load(file).hasFunctionStarts()).isTrue();
        assertThat(Toolchain.load(Toolchain.strip(file)).hasFunctionStarts()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"gnu", "sysv"})
    void findsExportsWithoutSectionHeaders(String hashStyle) throws Exception {
        String source = "func one; ret; endfunc; func two; ret; endfunc; func three; jmp absent@PLT; endfunc";
        Path file = Toolchain.assemble(folder, source, "-shared", "-Wl,--hash-style=" + hashStyle);
        byte[] bytes = Files.readAllBytes(file);
        Arrays.fill(bytes, 58, 64, (byte) 0);
        Map<String, Long> exports =
                ElfImage.parse(ByteBuffer.wrap(bytes)).orElseThrow().dynamicFunctions();
        assertThat(exports).containsOnlyKeys("one", "two", "three");
        assertThat(Toolchain.symbols(file)).containsAllEntriesOf(exports);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-buildmode=exe", "-ldflags=-linkmode=external"})
    void readsTheTableOfStrippedGo(String option) throws Exception {
        Path file = Toolchain.buildGo(folder, option);
        ElfImage elf = Toolchain.load(Toolchain.strip(file));
        long start = elf.fileOffsetOf(
                        Objects.requireNonNull(Toolchain.symbols(file).get("runtime.main")))
                .orElseThrow();
        assertThat(elf.functionAt(start + 100).orElseThrow().start()).isEqualTo(start);
    }

    @Test
    void refusesOtherFiles() throws Exception {
        byte[] arm = Files.readAllBytes(Toolchain.LIBC);
        arm[18] = (byte) 183;
        assertThat(ElfImage.parse(ByteBuffer.wrap(arm))).isEmpty();
        assertThat(ElfImage.parse(ByteBuffer.allocate(0))).isEmpty();
        assertThat(ElfImage.parse(ByteBuffer.allocate(4096))).isEmpty();
    }
}
