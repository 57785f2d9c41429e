package dev.forensics.x86.code;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.Function;
import com.sun.jna.Pointer;
import dev.forensics.x86.code.CodeRunner.Stop;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VdsoRewriterTest {
    private static final long VDSO = CodeRunner.END;
    private static final long TRAMPOLINE = VDSO + (1 << 20);

    /** The shapes of entry that kernels have. Each returns a number of its own. */
    private static final String ENTRIES = """
            func __vdso_clock_gettime; push rbp; mov rbp, rsp; mov eax, 1; pop rbp; ret; endfunc
            func __vdso_gettimeofday; endbr64; mov eax, [rip + two]; ret; endfunc
            func __vdso_time; jmp three; endfunc
            func __vdso_getcpu; test edi, edi; jnz 1f; ud2; 1: mov eax, 4; ret; endfunc
            func __vdso_clock_getres; nop; 1: shr edi, 1; jnz 1b; ret; endfunc
            func __vdso_getrandom; mov eax, 6; ret; endfunc
            three: mov eax, 3; ret
            two: .long 2
            """;

    @TempDir
    Path folder;

    private static long resultOfCall(CodeRunner machine, byte[] image, VdsoRewrite rewrite, long target)
            throws Exception {
        machine.write(VDSO, image);
        machine.write(TRAMPOLINE, rewrite.trampoline());
        machine.apply(rewrite.patches());
        machine.write(machine.address("target"), target);
        List<Stop> stops = machine.run();
        assertThat(stops).extracting(Stop::rip).containsExactly(machine.address("finished"));
        return stops.get(0).register(0);
    }

    @Test
    void sendsEntriesToTheAgentAndKeepsTheOriginalsCallable() throws Exception {
        Path library = Toolchain.assemble(folder, ENTRIES, "-shared");
        byte[] image = Files.readAllBytes(library);
        Map<String, Long> symbols = Toolchain.symbols(library);
        CodeRunner machine = new CodeRunner(folder, """
                func subject; mov r8, -1; jmp [rip + target]; agent: add eax, 1000; ret; endfunc
                .data; target: .quad 0
                """);
        VdsoRewrite rewrite = VdsoRewriter.plan(image, VDSO, TRAMPOLINE, machine.address("agent"));

        Map<String, Long> results = Map.of(
                "clock_gettime",
                1228L,
                "gettimeofday",
                1096L,
                "time",
                1201L,
                "getcpu",
                1309L,
                "clock_getres",
                1229L,
                "getrandom",
                -38L);
        for (Map.Entry<String, Long> expected : results.entrySet()) {
            long entry = VDSO + Objects.requireNonNull(symbols.get("__vdso_" + expected.getKey()));
            assertThat(resultOfCall(machine, image, rewrite, entry)).isEqualTo(expected.getValue());
        }
        List<String> movable = List.of("clock_gettime", "gettimeofday", "time", "getcpu");
        assertThat(rewrite.originals()).containsOnlyKeys(movable);
        for (String name : movable) {
            long original = Objects.requireNonNull(rewrite.originals().get(name));
            assertThat(resultOfCall(machine, image, rewrite, original)).isEqualTo(movable.indexOf(name) + 1);
        }
    }

    @Test
    void readsTheClockThroughACopyOfThisKernelsEntry() throws Exception {
        String mapping = Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.endsWith("[vdso]"))
                .findFirst()
                .orElseThrow();
        String[] bounds = mapping.split("[- ]", 3);
        long vdso = Long.parseLong(bounds[0], 16);
        byte[] image = new Pointer(vdso).getByteArray(0, (int) (Long.parseLong(bounds[1], 16) - vdso));
        Pointer page = mapCodePageNear(vdso);
        VdsoRewrite rewrite = VdsoRewriter.plan(image, vdso, Pointer.nativeValue(page), 1);
        page.write(0, rewrite.trampoline(), 0, rewrite.trampoline().length);
        Pointer original =
                new Pointer(Objects.requireNonNull(rewrite.originals().get("clock_gettime")));

        long[] monotonic = new long[2];
        long before = System.nanoTime();
        assertThat(Function.getFunction(original).invokeInt(new Object[] {1, monotonic}))
                .isZero();
        assertThat(monotonic[0] * 1_000_000_000 + monotonic[1]).isBetween(before, System.nanoTime());
        assertThat(rewrite.originals()).hasSize(5);
    }

    private static Pointer mapCodePageNear(long address) {
        int everything = 7;
        int privateAnonymousExactlyHere = 0x100022;
        for (long distance = 1 << 20; distance < 1 << 30; distance = distance > 0 ? -distance : (1 << 20) - distance) {
            Object[] arguments = {address + distance, 4096L, everything, privateAnonymousExactlyHere, -1, 0L};
            long mapped = Function.getFunction("c", "mmap").invokeLong(arguments);
            if (mapped != -1) {
                return new Pointer(mapped);
            }
        }
        throw new AssertionError("no free page near the vDSO");
    }
}
