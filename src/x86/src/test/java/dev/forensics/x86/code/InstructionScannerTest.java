package dev.forensics.x86.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.elf.ElfImage;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class InstructionScannerTest {
    private static final String MNEMONICS = "rdtscp?|cpuid|xgetbv|rdrand|rdseed|rdpid|xsave(opt|c)?(64)?";

    @TempDir
    Path folder;

    private List<Patch> scan(String assembly) throws Exception {
        return InstructionScanner.scan(Toolchain.load(Toolchain.assemble(folder, assembly, "-static")));
    }

    private static List<Long> positions(ElfImage elf) {
        return InstructionScanner.scan(elf).stream().map(Patch::position).toList();
    }

    @ParameterizedTest
    @CsvSource({
        "rdtsc, cdc0",
        "rdtscp, cdc1f9",
        "cpuid, cdc2",
        "xgetbv, cdc3d0",
        "rdrand eax, cdc4f0",
        "rdrand r10, cdd449f2",
        "rdrand bx, cde4c7f3",
        "rdseed r9w, cdf50f41f9",
        "rdpid rax, cdc6c7f8",
        "rdpid r8, cdd60f41f8",
        "xsave [rsp + 64], cdc7642440",
        "xsaveopt64 [rdi], cdd84837",
        "xsavec [r8], cdd94120",
        "rdpmc, cdca",
        "rdpru, cdcbfd",
        "'lsl r9d, eax', cddf44c8",
        "sgdt [rdi], cdcd07",
        "sidt [r8], cdde4108",
        "rdgsbase rax, cdfc0f48c8",
        "'mov r8, 0xffffffffff600400; xor edi, edi; call r8', cdbfc0000460ff"
    })
    void writesAReplacementThatDescribesTheInstruction(String instruction, String replacement) throws Exception {
        assertThat(scan("func _start; " + instruction + "; ret; endfunc"))
                .extracting(patch -> HexFormat.of().formatHex(patch.replacement()))
                .containsExactly(replacement);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "func _start; mov eax, 0x310f; ret; endfunc",
                "func _start; .fill 100, 1, 0x90; mov eax, 0x310f; ret; endfunc",
                "func _start; ret; rdtsc; ret; endfunc",
                "func _start; .byte 6; rdtsc; ret; endfunc",
                "func _start; lea rax, [rip + 1f]; call rbx; ret; 1: nop; rdtsc; endfunc",
                "func _start; call rbx; cpuid; .byte 6; endfunc",
                "func _start; lea rax, [rip + 1f]; ret; endfunc; 1: cpuid; ret",
                "func _start; .byte 0x2E; rdtsc; xsave fs:[rax]; .byte 0x48; cpuid; ret; endfunc",
                "func _start; mov rax, 0xffffffffff600000; cmp rax, rdi; call rax; ret; endfunc",
                "func _start; mov rax, 0xffffffffff600000; ret; endfunc",
                "func _start; ret; endfunc; .data; rdtsc"
            })
    void ignoresDataAndOtherPrefixes(String assembly) throws Exception {
        assertThat(scan(assembly)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "func _start; jmp rax; rdtsc; ret; endfunc",
                "func _start; .fill 100, 1, 0x90; jmp 1f; .byte 0xB8; 1: rdtsc; ret; endfunc",
                ".globl _start; _start: call 1f; hlt; .byte 0xB8; 1: cpuid; ret",
                "func _start; call 1f; ret; endfunc; 2: cpuid; ret; .byte 0xB8; 1: jz 2b; ret",
                "func _start; ret; endfunc; .type bare, @function; bare: cpuid; ret"
            })
    void followsControlFlow(String assembly) throws Exception {
        assertThat(scan(assembly)).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ld-linux-x86-64.so.2", "libgcc_s.so.1", "libstdc++.so.6"})
    void agreesWithObjdump(String library) throws Exception {
        Path file = Toolchain.LIBRARIES.resolve(library);
        assertThat(positions(Toolchain.load(file))).isEqualTo(Toolchain.instructions(file, MNEMONICS));
    }

    @ParameterizedTest
    @CsvSource({
        "'func _start; lea rax, [rip + 1f]; ret; endfunc; 1: cpuid; ret', 1",
        "'func _start; call 1f; ret; endfunc; 1: cpuid; ret', 0",
        "'func _start; call 1f; ret; endfunc; 1: mov eax, 0x9090a20f; ret', 0",
        "'func _start; ret; endfunc; cpuid; .byte 6', 0"
    })
    void doubtsOnlyWhatMayBeCodeAndIsNotReached(String assembly, int doubts) throws Exception {
        ElfImage elf = Toolchain.load(Toolchain.assemble(folder, assembly, "-static"));
        assertThat(InstructionScanner.examine(elf).doubts()).hasSize(doubts);
    }

    @Test
    void agreesWithObjdumpOnStrippedGo() throws Exception {
        Path file = Toolchain.buildGo(folder);
        assertThat(positions(Toolchain.load(Toolchain.strip(file)))).isEqualTo(Toolchain.instructions(file, MNEMONICS));
    }

    @Test
    void findsTheHelpersOfOpenSslButNotItsTables() throws Exception {
        Path file = Toolchain.LIBRARIES.resolve("libcrypto.so.3");
        ElfImage elf = Toolchain.load(file);
        List<Long> inFunctions = Toolchain.instructions(file, MNEMONICS).stream()
                .filter(offset -> elf.functionAt(offset).isPresent())
                .toList();
        assertThat(positions(elf)).hasSizeGreaterThan(10).isEqualTo(inFunctions);
    }
}
