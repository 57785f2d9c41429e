package dev.forensics.x86.code;

import static dev.forensics.x86.cpu.Registers.RAX;
import static dev.forensics.x86.cpu.Registers.RDX;
import static dev.forensics.x86.cpu.Registers.RSP;

import dev.forensics.linux.ForensicsException;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Machine code that a {@link Detour} calls between two of a program's instructions, and that copies values into a log.
 * It has its own stack, and writes nothing of the program's. Each method emits one statement.
 *
 * <p>A bad address or a division by zero ends the {@link #attempt} that it is in, or else the whole call. For a fault,
 * whoever traces the process has to continue at {@link #failure}. An {@code int3} asks the tracer to empty the log, and
 * to answer {@link ScriptMemory#question} unless that is zero.
 */
public final class Script {
    private static final int FRAME_BYTES = 16 * Long.BYTES;
    /** The program's stack pointer, the return address, the flags, rcx and rdx. */
    private static final int SAVED_BYTES = 5 * Long.BYTES;

    private final ScriptMemory memory;
    private final Assembler out;
    private final TermCompiler terms;
    private final long exit;
    private final long failure;
    private final long copier;
    private int variableBytes;

    public Script(ScriptMemory memory) {
        this.memory = memory;
        out = new Assembler(memory.start());
        exit = out.here();
        out.moveImmediate(RSP, memory.stackTop() - SAVED_BYTES);
        out.emit(0x5A, 0x59, 0x58, 0x04, 0x7F, 0x9E, 0xC3); // pop rdx, rcx, rax; add al, 127; sahf; ret
        failure = out.here();
        terms = new TermCompiler(out, memory, failure);
        terms.load(RAX, memory.attemptLanding());
        out.emit(0x48, 0x85, 0xC0, 0x0F, TermCompiler.IF_ZERO).relative(exit);
        terms.load(RSP, memory.attemptStack());
        out.emit(0xFF, 0xE0); // jmp rax
        copier = out.here();
        emitCopier();
    }

    /** Appends rcx bytes from rax to the log. With rdx set, it stops at a zero and leaves that out. */
    private void emitCopier() {
        out.emit(0x52); // push rdx
        terms.load(RDX, memory.cursor());
        out.emit(0x48, 0x01, 0xD1); // add rcx, rdx
        terms.store(Assembler.RCX, memory.copyEnd());
        long loop = out.here();
        out.emit(0x48, 0x3B).memory(RDX, memory.copyEnd());
        int whenFull = out.forwardJump(0x73);
        terms.requireAddress();
        out.emit(0x0F, 0xB6, 0x08, 0x39, 0x0C, 0x24); // movzx ecx, byte [rax]; cmp [rsp], ecx
        int atZero = out.forwardJump(0x77);
        out.emit(0x88, 0x0A, 0x48, 0xFF, 0xC0, 0x48, 0xFF, 0xC2).jump(loop); // mov [rdx], cl; inc rax; inc rdx
        out.land(whenFull);
        out.land(atZero);
        terms.store(RDX, memory.cursor());
        out.emit(0x5A, 0xC3);
    }

    public ScriptMemory memory() {
        return memory;
    }

    public long failure() {
        return failure;
    }

    public int length() {
        return (int) (out.here() - memory.start());
    }

    /** It only ever grows at its end. */
    public byte[] code() {
        if (length() > ScriptMemory.CODE_BYTES) {
            throw new ForensicsException("the probe has too many places or values; ask for fewer");
        }
        return out.toBytes();
    }

    /** Returns the address that a detour is to call. */
    public long entry(Runnable body) {
        long address = out.align(16).here();
        out.emit(0x9F, 0x0F, 0x90, 0xC0, 0x50, 0x51, 0x52); // lahf; seto al; push rax, rcx, rdx
        beginFrame();
        body.run();
        leave();
        return address;
    }

    /** The address that the next {@link #routine} will have, so that it can call itself. */
    public long nextRoutine() {
        return out.align(16).here();
    }

    /** Returns its address, for {@link Term.Call}. It gives zero unless it {@link #give}s something else. */
    public long routine(int parameters, Consumer<List<Term>> body) {
        long address = nextRoutine();
        beginFrame();
        body.accept(IntStream.range(0, parameters)
                .<Term>mapToObj(index -> new Term.Variable(FRAME_BYTES + Long.BYTES * (parameters - index)))
                .toList());
        give(Term.of(0));
        return address;
    }

    private void beginFrame() {
        variableBytes = 0;
        out.emit(0x48, 0x81, 0xEC).int32(FRAME_BYTES);
    }

    /** Returns from a routine. */
    public void give(Term result) {
        terms.compile(result);
        out.emit(0x48, 0x81, 0xC4).int32(FRAME_BYTES).emit(0xC3);
    }

    /** Goes back to the program, from anywhere but an attempt. A record that was begun is dropped. */
    public void leave() {
        out.jump(exit);
    }

    /** Fails, as a bad address would. */
    public void fail() {
        out.jump(failure);
    }

    /** A new variable, until the end of the present block. */
    public Term let(Term value) {
        if (variableBytes == FRAME_BYTES) {
            throw new IllegalStateException("a routine has too many variables");
        }
        Term variable = new Term.Variable(variableBytes);
        variableBytes += Long.BYTES;
        set(variable, value);
        return variable;
    }

    /** Ends a variable before its block does, and all that came after it. */
    public void forget(Term variable) {
        variableBytes = ((Term.Variable) variable).offset();
    }

    public void set(Term variable, Term value) {
        terms.compile(value);
        out.emit(0x48, 0x89, 0x84, 0x24).int32(((Term.Variable) variable).offset());
    }

    /** The address of these bytes. It may be used anywhere. */
    public Term constant(byte[] bytes) {
        int past = terms.jump(TermCompiler.ALWAYS);
        long address = out.here();
        out.append(bytes).landFar(past);
        return Term.of(address);
    }

    /** For what a call puts into the log. */
    public void run(Term call) {
        terms.compile(call);
    }

    private void block(Runnable body) {
        int before = variableBytes;
        body.run();
        variableBytes = before;
    }

    public void when(Term condition, Runnable body) {
        int past = terms.jumpUnless(condition);
        block(body);
        out.landFar(past);
    }

    public void repeatWhile(Term condition, Runnable body) {
        long start = out.here();
        when(condition, () -> {
            body.run();
            out.jump(start);
        });
    }

    /** For each index from zero to below the count. */
    public void count(Term count, Consumer<Term> body) {
        block(() -> {
            Term index = let(Term.of(0));
            repeatWhile(index.isBelow(count), () -> {
                body.accept(index);
                set(index, index.plus(1));
            });
        });
    }

    /** Puts a 1 and what the body puts, or only a 0 if that fails. Attempts do not nest. */
    public void attempt(Runnable body) {
        terms.store(RSP, memory.attemptStack());
        terms.load(RAX, memory.cursor());
        terms.store(RAX, memory.attemptCursor());
        int toLanding = out.emit(0x48, 0x8D, 0x05).farDistance(); // lea rax
        terms.store(RAX, memory.attemptLanding());
        put(Term.of(1));
        block(body);
        int past = terms.jump(TermCompiler.ALWAYS);
        out.landFar(toLanding);
        terms.load(RAX, memory.attemptCursor());
        terms.store(RAX, memory.cursor());
        write(memory.attemptLanding(), Term.of(0));
        put(Term.of(0));
        out.landFar(past);
        write(memory.attemptLanding(), Term.of(0));
    }

    private void write(long address, Term value) {
        terms.compile(value);
        terms.store(RAX, address);
    }

    /** What the body puts becomes one record of the log. */
    public void record(Runnable body) {
        write(memory.cursor(), Term.of(memory.logLength()).word(0).plus(memory.log()));
        block(body);
        Term cursor = Term.of(memory.cursor()).word(0);
        write(memory.logLength(), cursor.plus(-memory.log()));
        when(Term.of(memory.logLimit()).isBelow(cursor), () -> ask(Term.of(0)));
    }

    /** Eight bytes. */
    public void put(Term value) {
        terms.compile(value);
        terms.load(RDX, memory.cursor());
        out.emit(0x48, 0x89, 0x02, 0x48, 0x83, 0xC2, Long.BYTES); // mov [rdx], rax; add rdx, 8
        terms.store(RDX, memory.cursor());
    }

    /** Without their count. */
    public void putBytes(Term address, Term count) {
        terms.compilePair(address, count);
        out.emit(0x31, 0xD2, 0xE8).relative(copier);
    }

    /** The bytes before the first zero, or the first so many, and then eight zeros. */
    public void putText(Term address, Term most) {
        terms.compilePair(address, most);
        out.emit(0xBA).int32(1).emit(0xE8).relative(copier);
        put(Term.of(0));
    }

    /** Stops for the tracer. It must not be inside a record. */
    public void ask(Term question) {
        write(memory.question(), question);
        out.append(Encodings.breakpoint());
    }
}
