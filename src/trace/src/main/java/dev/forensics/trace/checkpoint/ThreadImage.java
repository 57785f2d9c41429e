package dev.forensics.trace.checkpoint;

import dev.forensics.trace.Decoder;
import dev.forensics.trace.Encoder;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;

/** A thread at rest. If it is {@code atCall}, rip is just after a syscall instruction whose event is still to come. */
public record ThreadImage(int tid, String name, boolean atCall, Registers registers, VectorState vectors) {
    public ThreadImage withName(String changed) {
        return new ThreadImage(tid, changed, atCall, registers, vectors);
    }

    void encode(Encoder out) {
        out.varint(tid).string(name).flag(atCall).registers(registers).raw(vectors.toBytes());
    }

    static ThreadImage decode(Decoder in) {
        return new ThreadImage(
                (int) in.varint(), in.string(), in.flag(), in.registers(), VectorState.of(in.raw(VectorState.BYTES)));
    }
}
