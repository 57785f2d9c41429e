package dev.forensics.tests.language.rust;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.ElfIndex;
import dev.forensics.linux.elf.ElfSymbol;
import dev.forensics.linux.elf.FrameRule;
import dev.forensics.tests.language.CompiledCases;
import dev.forensics.x86.code.FrameShape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FrameShapeTest {
    private static final int CALL = 0xE8;

    /** The standard library in a binary has both its code and its tables. */
    @ParameterizedTest
    @MethodSource("dev.forensics.tests.language.rust.RustCompiler#all")
    void rulesFromCodeAgreeWithTheCompilersTables(RustCompiler rust, @TempDir Path directory) throws IOException {
        Path binary = new CompiledCases("../failures/fail.rs", directory).build(rust.aborting());
        ElfImage image =
                ElfImage.parse(ByteBuffer.wrap(Files.readAllBytes(binary))).orElseThrow();
        ElfIndex index = new ElfIndex(image);
        int compared = 0;
        for (ElfSymbol function :
                index.symbols().values().stream().filter(ElfSymbol::isFunction).toList()) {
            byte[] code = new byte[(int) function.size()];
            image.bytes().get((int) image.fileOffsetOf(function.address()).orElseThrow(), code);
            for (int at = 0; at + 5 <= code.length; at++) {
                long target = function.address()
                        + at
                        + 5
                        + ByteBuffer.wrap(code).order(ByteOrder.LITTLE_ENDIAN).getInt(at + 1);
                boolean isCall = (code[at] & 0xFF) == CALL
                        && index.symbolAt(target)
                                .filter(callee -> callee.address() == target)
                                .isPresent();
                Optional<FrameRule> read = isCall ? FrameShape.ruleAt(code, at) : Optional.empty();
                Optional<FrameRule> stated =
                        read.isPresent() ? index.ruleAt(function.address() + at) : Optional.empty();
                if (stated.isPresent()) {
                    compared++;
                    assertThat(read.get().saved())
                            .as("%s+%d", function.name(), at)
                            .containsAllEntriesOf(stated.get().saved());
                    if (read.get().baseRegister() == stated.get().baseRegister()) {
                        assertThat(read.get().baseOffset())
                                .as("%s+%d", function.name(), at)
                                .isEqualTo(stated.get().baseOffset());
                    }
                }
            }
        }
        assertThat(compared).isGreaterThan(200);
    }
}
