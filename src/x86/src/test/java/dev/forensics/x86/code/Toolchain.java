package dev.forensics.x86.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.elf.ElfImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Builds files with the system's tools, and asks binutils what is in them. */
public final class Toolchain {
    public static final Path LIBRARIES = Path.of("/usr/lib/x86_64-linux-gnu");
    public static final Path LIBC = LIBRARIES.resolve("libc.so.6");

    private Toolchain() {}

    public static byte[] run(ProcessBuilder builder) throws IOException, InterruptedException {
        builder.command().addAll(0, List.of("timeout", "--signal=KILL", "120"));
        Process process = builder.redirectErrorStream(true).start();
        byte[] output = process.getInputStream().readAllBytes();
        assertThat(process.waitFor())
                .as(() -> builder.command() + ": " + new String(output, StandardCharsets.UTF_8))
                .isZero();
        return output;
    }

    public static String run(String... command) throws IOException, InterruptedException {
        return new String(run(new ProcessBuilder(command)), StandardCharsets.UTF_8);
    }

    public static ElfImage load(Path file) throws IOException {
        return ElfImage.parse(ByteBuffer.wrap(Files.readAllBytes(file))).orElseThrow();
    }

    /** Links Intel-syntax assembly without a C library. {@code func NAME} and {@code endfunc} add unwind tables. */
    public static Path assemble(Path folder, String assembly, String... options)
            throws IOException, InterruptedException {
        Path source = Files.writeString(Files.createTempFile(folder, "code", ".s"), """
                .intel_syntax noprefix
                .section .note.GNU-stack, "", @progbits
                .macro func name; .p2align 4; .globl \\name; .type \\name, @function; \\name: .cfi_startproc; .endm
                .macro endfunc; .cfi_endproc; .endm
                .text
                """ + assembly + "\n");
        Path output = Path.of(source + ".elf");
        List<String> command = new ArrayList<>(List.of("gcc", "-nostdlib", "-o", output.toString(), source.toString()));
        command.addAll(List.of(options));
        run(new ProcessBuilder(command));
        return output;
    }

    /** The link-time address of each symbol. */
    public static Map<String, Long> symbols(Path file) throws IOException, InterruptedException {
        Map<String, Long> symbols = new HashMap<>();
        for (String line : run("nm", "--defined-only", file.toString()).lines().toList()) {
            symbols.put(line.substring(19), Long.parseUnsignedLong(line.substring(0, 16), 16));
        }
        return symbols;
    }

    /** The file offsets of the instructions that objdump shows with a mnemonic that matches a pattern. */
    public static List<Long> instructions(Path file, String mnemonics) throws IOException, InterruptedException {
        ElfImage elf = load(file);
        String script = "objdump -d --no-show-raw-insn \"$0\" | grep -E \":\t($1)( |$)\"";
        return run("sh", "-c", script, file.toString(), mnemonics)
                .lines()
                .map(line -> Long.parseLong(line.substring(0, line.indexOf(':')).strip(), 16))
                .map(address -> elf.fileOffsetOf(address).orElseThrow())
                .toList();
    }

    public static Path buildGo(Path folder, String... options) throws IOException, InterruptedException {
        Files.writeString(
                folder.resolve("main.go"), "package main\nimport \"syscall\"\nfunc main() { syscall.Sync() }\n");
        List<String> command = new ArrayList<>(List.of("go", "build", "-o", "program"));
        command.addAll(List.of(options));
        command.add("main.go");
        run(new ProcessBuilder(command).directory(folder.toFile()));
        return folder.resolve("program");
    }

    /** A copy without symbols. */
    public static Path strip(Path file) throws IOException, InterruptedException {
        Path stripped = Path.of(file + ".stripped");
        run("strip", "-o", stripped.toString(), file.toString());
        return stripped;
    }
}
