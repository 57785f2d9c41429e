package dev.forensics.tests.language;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.ElfIndex;
import dev.forensics.report.language.dwarf.DebugEntry;
import dev.forensics.report.language.dwarf.DebugInfo;
import dev.forensics.report.language.dwarf.SourceFrame;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DamagedDebugInfoTest {
    private static final int ROUNDS = 150;

    @ParameterizedTest
    @ValueSource(strings = {"-gdwarf-4", "-gdwarf-5"})
    void damageGivesFewerAnswersAndNoError(String version, @TempDir Path directory) throws IOException {
        CompiledCases cases = new CompiledCases("../programs/fixtures/crashes/deadlock.c", directory);
        byte[] file = Files.readAllBytes(cases.build(
                List.of("gcc", "-O2", "-D_GNU_SOURCE", "-I" + TestPrograms.HOME.resolve("tests/programs"), version)));
        ElfIndex index = new ElfIndex(ElfImage.parse(ByteBuffer.wrap(file)).orElseThrow());
        Random random = new Random(LanguageSetup.SEED);
        int intact = functionsFound(index, random, 0);
        assertThat(intact).isPositive();
        int lost = 0;
        for (int round = 0; round < ROUNDS; round++) {
            lost += functionsFound(index, random, 3) < intact ? 1 : 0;
        }
        assertThat(lost).isPositive();
    }

    private static int functionsFound(ElfIndex index, Random random, int damagedBytes) {
        DebugInfo info = new DebugInfo(name -> index.section(name).map(section -> {
            byte[] bytes = new byte[section.content().limit()];
            section.content().get(0, bytes);
            for (int i = 0; i < damagedBytes && bytes.length > 0; i++) {
                bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            }
            return ByteBuffer.wrap(bytes);
        }));
        ElfIndex.Section text = index.section(".text").orElseThrow();
        int found = 0;
        for (int at = 0; at < text.content().limit(); at++) {
            for (SourceFrame frame : info.framesAt(text.address() + at)) {
                found += frame.function().path().isEmpty() ? 0 : 1;
                frame.variables().forEach(variable -> variable.type().ifPresent(DebugEntry::path));
            }
        }
        return found;
    }
}
