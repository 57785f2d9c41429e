package dev.forensics.x86.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.elf.ElfImage;
import dev.forensics.linux.elf.FrameRule;
import dev.forensics.linux.elf.FrameTables;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded damage to a small file that holds every table which the ELF reader knows. */
class DamagedFileTest {
    private static final int ROUNDS = Integer.getInteger("forensics.fuzz.rounds", 4000);
    private static final long[] EDGES = {0, 1, -1, -8, 64, Integer.MAX_VALUE, 1L << 31, Long.MAX_VALUE, Long.MIN_VALUE};
    private static final String SOURCE = """
            func __vdso_time; .cfi_personality 0x1b, bare; push rbp; cpuid; call bare; site: syscall; ret; endfunc
            func __vdso_getrandom; mov eax, 39; syscall; rdrand rax; jmp rax; endfunc
            .type bare, @function; bare: rdtsc; ret
            .p2align 4; go: xgetbv; ret
            .section .gopclntab, "aw"; .balign 8
            header: .quad 0x08010000FFFFFFF1, 1, 0, 0, 0, 0, 0, 0, 72; .long 0, 0, 4, 0
            .data; .balign 8; .quad header; .skip 152; .quad go, go + 4, go
            """;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"--eh-frame-hdr,--hash-style=gnu", "--no-eh-frame-hdr,--hash-style=sysv"})
    @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void damageGivesFewerAnswersButNoException(String options) throws Exception {
        Path file = Toolchain.assemble(folder, SOURCE, "-shared", "-Wl,-z,noseparate-code,-z,norelro," + options);
        byte[] intact = Files.readAllBytes(file);
        assertThat(InstructionScanner.scan(Toolchain.load(file))).hasSize(4);
        List<Long> sites = Toolchain.instructions(file, "syscall");
        int parsed = 0;
        for (int seed = 0; seed < ROUNDS; seed++) {
            byte[] bytes = damage(intact, new Random(seed));
            try {
                parsed += exercise(bytes, sites) ? 1 : 0;
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertThat(parsed).isBetween(ROUNDS / 2, ROUNDS - 1);
    }

    private static byte[] damage(byte[] intact, Random random) {
        ByteBuffer bytes = ByteBuffer.wrap(intact.clone()).order(ByteOrder.LITTLE_ENDIAN);
        for (int changes = 1 + random.nextInt(24); changes > 0; changes--) {
            int at = random.nextInt(intact.length - 8);
            long value = random.nextBoolean() ? EDGES[random.nextInt(EDGES.length)] : random.nextInt(intact.length);
            switch (random.nextInt(3)) {
                case 0 -> bytes.put(at, (byte) random.nextInt());
                case 1 -> bytes.putInt(at & -4, (int) value);
                default -> bytes.putLong(at & -8, value);
            }
        }
        return Arrays.copyOf(bytes.array(), random.nextInt(8) == 0 ? random.nextInt(intact.length) : intact.length);
    }

    private static boolean exercise(byte[] bytes, List<Long> sites) {
        List<Patch> patches =
                new ArrayList<>(VdsoRewriter.plan(bytes, 0, 1 << 20, 1).patches());
        Optional<ElfImage> parsed = ElfImage.parse(ByteBuffer.wrap(bytes));
        if (parsed.isEmpty()) {
            return false;
        }
        ElfImage elf = parsed.get();
        CodeReader reader = (address, length) -> Arrays.copyOfRange(bytes, (int) address, (int) address + length);
        patches.addAll(InstructionScanner.scan(elf));
        FrameTables tables = new FrameTables(elf);
        for (long site : sites) {
            tables.ruleAt(site)
                    .ifPresent(rule -> assertThat(rule.baseRegister()).isBetween(0, FrameRule.REGISTERS - 1));
            tables.functionNameAt(site).ifPresent(name -> assertThat(name).doesNotContain("\0"));
            elf.functionAt(site).ifPresent(range -> assertThat(range.end()).isBetween(site + 1, (long) bytes.length));
            SyscallRewriter.plan(elf, site, site, reader, 1 << 20, 1).ifPresent(plan -> patches.addAll(plan.patches()));
        }
        for (Patch patch : patches) {
            assertThat(patch.original()).isEqualTo(reader.read(patch.position(), patch.original().length));
        }
        return true;
    }
}
