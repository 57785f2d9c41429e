package dev.forensics.x86.code;

import dev.forensics.linux.elf.ElfImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Runs an assembly function named {@code subject} on the real CPU, with patches. See machine.c. */
final class CodeRunner {
    static final long BASE = 0x2_0000_0000L;
    static final long END = BASE + (1 << 20);

    /** All that a stop shows but its place, so that a patched run can be compared with a plain one. */
    record State(long signal, long flags, List<Long> registers, List<Long> redZone) {}

    record Stop(long rip, State state) {
        long register(int index) {
            return state.registers().get(index);
        }
    }

    final ElfImage elf;
    private final Path program;
    private final Map<String, Long> symbols;
    private final ByteArrayOutputStream blocks = new ByteArrayOutputStream();

    CodeRunner(Path folder, String assembly) throws IOException, InterruptedException {
        Path driver = folder.resolve("machine.o");
        if (!Files.exists(driver)) {
            Path source = folder.resolve("machine.c");
            try (InputStream text = Objects.requireNonNull(CodeRunner.class.getResourceAsStream("machine.c"))) {
                Files.copy(text, source);
            }
            String compile = "gcc -Wall -Wextra -Werror -fPIE -fno-stack-protector -c \"$0\" -o \"$1\"";
            Toolchain.run("sh", "-c", compile, source.toString(), driver.toString());
        }
        String base = "-Wl,--no-relax,-Ttext-segment=" + Long.toHexString(BASE);
        program = Toolchain.assemble(folder, assembly, driver.toString(), "-static", base);
        elf = Toolchain.load(program);
        symbols = Toolchain.symbols(program);
    }

    long address(String label) {
        return Objects.requireNonNull(symbols.get(label), label);
    }

    long offset(String label) {
        return elf.fileOffsetOf(address(label)).orElseThrow();
    }

    byte[] read(long address, int length) {
        byte[] bytes = new byte[length];
        elf.bytes().get((int) elf.fileOffsetOf(address).orElseThrow(), bytes);
        return bytes;
    }

    /** Changes memory for the next run. */
    void write(long address, byte[] bytes) {
        blocks.writeBytes(word(address));
        blocks.writeBytes(word(bytes.length));
        blocks.writeBytes(bytes);
    }

    void write(long address, long value) {
        write(address, word(value));
    }

    void apply(List<Patch> patches) {
        patches.forEach(patch -> write(patch.position(), patch.replacement()));
    }

    /** A stop for each int3, and a last one for the subject's return or fault. */
    List<Stop> run() throws IOException, InterruptedException {
        Path input = Files.write(Path.of(program + ".input"), blocks.toByteArray());
        blocks.reset();
        byte[] output = Toolchain.run(new ProcessBuilder(program.toString()).redirectInput(input.toFile()));
        LongBuffer words =
                ByteBuffer.wrap(output).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
        List<Stop> stops = new ArrayList<>();
        while (words.hasRemaining()) {
            long signal = words.get();
            stops.add(new Stop(words.get(), new State(signal, words.get(), sixteen(words), sixteen(words))));
        }
        return stops;
    }

    private static List<Long> sixteen(LongBuffer words) {
        long[] values = new long[16];
        words.get(values);
        return Arrays.stream(values).boxed().toList();
    }

    private static byte[] word(long value) {
        return ByteBuffer.allocate(8)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(value)
                .array();
    }
}
