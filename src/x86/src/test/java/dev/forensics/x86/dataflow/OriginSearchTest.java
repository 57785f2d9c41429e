package dev.forensics.x86.dataflow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.code.Toolchain;
import dev.forensics.x86.cpu.Registers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each case is code that stops at the label {@code stop} with a bad value in rax or rdi. */
class OriginSearchTest implements StillThread {
    private static final int CODE = 0x1000;
    private static final int OBJECT = 0x3000;
    private static final int OTHER = 0x3800;
    private static final int STACK = 0x5000;
    private static final long RARE = 0x4142434445464748L;

    private final ByteBuffer memory = ProcessMemory.littleEndian(0x6000);
    private final Registers registers = new Registers().setStackPointer(STACK);
    private final List<CallerFrame> callers = new ArrayList<>();
    private final TreeSet<Long> functions = new TreeSet<>();
    private Map<String, Long> labels = Map.of();

    @TempDir
    Path directory;

    @Override
    public byte[] read(long address, int length) {
        return isMapped(address)
                ? Arrays.copyOfRange(memory.array(), (int) address, (int) Math.min(address + length, memory.limit()))
                : new byte[0];
    }

    @Override
    public boolean isMapped(long address) {
        return address >= CODE && address < memory.limit();
    }

    @Override
    public Optional<ValueLocation.InMemory> functionAround(long pc) {
        Long start = functions.floor(pc);
        Long end = functions.higher(pc);
        return start == null || end == null
                ? Optional.empty()
                : Optional.of(new ValueLocation.InMemory(start, (int) (end - start)));
    }

    @Override
    public List<CallerFrame> callers() {
        return callers;
    }

    /** Labels that begin with fn are functions. */
    private void assemble(String code) throws IOException, InterruptedException {
        Path file = Toolchain.assemble(
                directory, ".globl _start; _start: fn: " + code + "; fn_end:", "-static", "-Wl,-Ttext=0x1000");
        Path text = directory.resolve("text");
        Toolchain.run("objcopy", "-O", "binary", "-j", ".text", file.toString(), text.toString());
        memory.put(CODE, Files.readAllBytes(text));
        labels = Toolchain.symbols(file);
        labels.keySet().stream()
                .filter(name -> name.startsWith("fn"))
                .map(labels::get)
                .forEach(functions::add);
        registers.setPc(labels.get("stop"));
    }

    private ValueOrigin originOf(int register, long value) {
        registers.set(register, value);
        ValueLocation.InRegister place =
                register == Registers.RAX ? ValueLocation.InRegister.RESULT : ValueLocation.InRegister.argument(0);
        return OriginSearch.of(this, registers, place, value == RARE);
    }

    private void assertLoaded(ValueOrigin origin, long address) {
        assertThat(origin)
                .isInstanceOfSatisfying(
                        ValueOrigin.Loaded.class,
                        load -> assertThat(load.place().address()).isEqualTo(address));
    }

    @Test
    void aLoadCountsOnlyWhileTheMemoryAgrees() throws Exception {
        assemble("mov rax, [rbx+8]; add rax, 16; stop: mov rcx, [rax]");
        registers.set(Registers.RBX, OBJECT);
        assertLoaded(originOf(Registers.RAX, 16), OBJECT + 8);
        memory.putLong(OBJECT + 8, OTHER);
        assertThat(originOf(Registers.RAX, 16)).isInstanceOf(ValueOrigin.Unconfirmed.class);
    }

    @Test
    void aRegisterThatTheLoadDestroyedIsWorkedOut() throws Exception {
        assemble("mov rax, [rbx]; mov rax, [rax+24]; stop: mov rcx, [rax]");
        registers.set(Registers.RBX, OBJECT);
        memory.putLong(OBJECT, OTHER);
        assertLoaded(originOf(Registers.RAX, 0), OTHER + 24);
    }

    @Test
    void memoryThatTheThreadHasStoredToSinceProvesNothing() throws Exception {
        assemble("mov rax, [rbx]; mov rax, [rax+24]; mov [rbx], rcx; stop: mov rcx, [rax]");
        registers.set(Registers.RBX, OBJECT);
        memory.putLong(OBJECT, OTHER);
        assertThat(originOf(Registers.RAX, 0)).isEqualTo(ValueOrigin.UNKNOWN);
    }

    @Test
    void twoPathsThatCouldBothGiveAZeroLeaveItUnknown() throws Exception {
        assemble("mov rax, [rbx]; jz stop; mov rax, [rbx+8]; stop: mov rcx, [rax]");
        registers.set(Registers.RBX, OBJECT);
        assertThat(originOf(Registers.RAX, 0)).isEqualTo(ValueOrigin.UNKNOWN);
        memory.putLong(OBJECT + 8, RARE);
        assertLoaded(originOf(Registers.RAX, RARE), OBJECT + 8);
    }

    @Test
    void theEarlierRoundsOfALoopAreLost() throws Exception {
        assemble("mov rax, [rbx]; stop: mov rax, [rax]; jmp stop");
        registers.set(Registers.RBX, OBJECT);
        assertThat(originOf(Registers.RAX, 0)).isEqualTo(ValueOrigin.UNKNOWN);
    }

    @Test
    void aPathWithAnotherConstantIsRuledOut() throws Exception {
        assemble("mov eax, 0x3000; jz stop; xor eax, eax; stop: mov rcx, [rax]");
        assertThat(originOf(Registers.RAX, 0)).isInstanceOf(ValueOrigin.Constant.class);
    }

    @Test
    void inASumWithAValidPointerTheIndexIsFollowed() throws Exception {
        assemble("movsxd rax, dword ptr [rbx+4]; shl rax, 3; add rax, [rbx+8]; stop: mov rcx, [rax]");
        registers.set(Registers.RBX, OBJECT);
        memory.putInt(OBJECT + 4, -70_000).putLong(OBJECT + 8, OTHER);
        assertLoaded(originOf(Registers.RAX, OTHER - 8 * 70_000), OBJECT + 4);
    }

    @Test
    void anArgumentIsFollowedThroughATailCallIntoTheCaller() throws Exception {
        assemble("""
                mov rdi, rbx; call fn_wrapper; back: ret
                fn_wrapper: mov rdi, [rdi+16]; jmp fn_length
                fn_length: xor ebx, ebx; stop: mov al, [rdi]""");
        callers.add(new CallerFrame(Map.of("rip", labels.get("back"), "rsp", STACK + 8L, "rbx", (long) OBJECT)));
        assertLoaded(originOf(Registers.RDI, 0), OBJECT + 16);
    }

    @Test
    void aSlotIsFollowedToItsStoreUnlessACalleeHadItsAddress() throws Exception {
        String code = "call fn_other; mov [rsp+8], rax; %s; call fn_other; mov rax, [rsp+8]; stop: ret; fn_other: ret";
        callers.add(new CallerFrame(Map.of("rsp", STACK + 64L)));
        assemble(code.formatted("xor edi, edi"));
        assertThat(originOf(Registers.RAX, 0)).isInstanceOf(ValueOrigin.Returned.class);
        functions.clear();
        assemble(code.formatted("lea rdi, [rsp+8]"));
        assertLoaded(originOf(Registers.RAX, 0), STACK + 8);
    }
}
