package dev.forensics.trace.event;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.trace.Decoder;
import dev.forensics.trace.Encoder;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Decodes every {@link Event}, and encodes those that the recorder adds to the agent's. */
public final class EventCodec {
    private static final Hasher64 PAGE_HASHER = Hashing.komihash5_0();
    private static final int SIGNAL_INFO_BYTES = 128;
    private static final int MAX_XSAVE_BYTES = 8192;

    private EventCodec() {}

    /** The hash in a fingerprint. Half the bits are plenty, since registers and words must match too. */
    public static long hashPage(byte[] pages, int offset) {
        return PAGE_HASHER.hashBytesToLong(pages, offset, Kernel.PAGE_BYTES) >>> Integer.SIZE;
    }

    /** {@code xsaveOffsets} are those of the recording machine. */
    static Event decode(int tag, Decoder in, List<Integer> xsaveOffsets) {
        return switch (tag) {
            case EventTag.MEMORY -> new Event.Memory(0, in.word(), ByteBuffer.wrap(in.raw(in.remaining())));
            case EventTag.PATCH -> new Event.Memory(in.word(), in.word(), ByteBuffer.wrap(in.raw(in.remaining())));
            case EventTag.REGISTERS -> new Event.NewRegisters(thread(in, xsaveOffsets));
            case EventTag.THREAD_START -> new Event.ThreadStart(thread(in, xsaveOffsets));
            case EventTag.THREAD_END -> new Event.ThreadEnd((int) in.word());
            case EventTag.SIGNAL -> signal(in);
            case EventTag.INSTRUCTION -> instruction(in);
            case EventTag.FORK ->
                new Event.Fork(in.word(), in.word(), (int) in.word(), in.word(), in.word(), in.word());
            case EventTag.PROCESS_END ->
                new Event.ProcessEnd(in.word(), in.choice(Event.EndKind.values(), in.word()), (int) in.word());
            case EventTag.ADDRESS_SPACE ->
                new Event.AddressSpace(
                        in.choice(Event.Change.values(), in.word() - 1),
                        in.word(),
                        in.word(),
                        in.word(),
                        in.word(),
                        in.word());
            case EventTag.TOUCH -> new Event.Touch(in.word(), in.word() != 0, in.registers());
            case EventTag.STEP -> new Event.Step(in.word());
            case EventTag.MAP -> new Event.Mapped(Mapping.decode(in), in.flag());
            case EventTag.PREEMPT -> preempt(in);
            default -> throw Decoder.damaged("event");
        };
    }

    private static ThreadImage thread(Decoder in, List<Integer> xsaveOffsets) {
        int tid = (int) in.word();
        boolean atCall = in.word() != 0;
        Registers registers = in.registers();
        byte[] xsave = Arrays.copyOf(in.raw(in.remaining()), MAX_XSAVE_BYTES);
        return new ThreadImage(tid, "", atCall, registers, VectorState.fromXsave(xsave, xsaveOffsets));
    }

    private static Event signal(Decoder in) {
        Event.SignalOrigin origin = in.choice(Event.SignalOrigin.values(), in.word());
        boolean fatal = in.word() != 0;
        int number = (int) in.word();
        int code = (int) in.word();
        long address = in.word();
        in.raw(SIGNAL_INFO_BYTES - 3 * Long.BYTES);
        return new Event.Signal(origin, fatal, number, code, address, in.registers());
    }

    private static Event instruction(Decoder in) {
        long kindAndLength = in.word();
        long pc = in.word();
        long flippedFlags = in.word();
        int changed = (int) in.word() & 0xffff;
        List<Long> values = new ArrayList<>();
        while (values.size() < Integer.bitCount(changed)) {
            values.add(in.word());
        }
        return new Event.Instruction(
                (int) kindAndLength & 0xff, (int) (kindAndLength >> 8) & 0xff, pc, flippedFlags, changed, values);
    }

    private static Event preempt(Decoder in) {
        Registers registers = in.registers();
        VectorState vectors = VectorState.of(in.raw(VectorState.BYTES));
        List<Event.Word> words = in.list(() -> new Event.Word(in.varint(), in.varint()));
        long[] page = {0};
        List<Event.Word> hashes = in.list(() -> {
            page[0] = in.pagesAfter(page[0]);
            return new Event.Word(page[0], in.varint());
        });
        return new Event.Preempt(registers, vectors, words, hashes, in.flag());
    }

    public static byte[] encode(Event.Preempt preempt) {
        Encoder out = new Encoder()
                .registers(preempt.registers())
                .raw(preempt.vectors().toBytes());
        out.list(preempt.words(), word -> out.varint(word.address()).varint(word.value()));
        long[] page = {0};
        out.list(preempt.pageHashes(), hash -> {
            out.pagesAfter(page[0], hash.address()).varint(hash.value());
            page[0] = hash.address();
        });
        return frame(EventTag.PREEMPT, out.flag(preempt.complete()));
    }

    public static byte[] encode(Event.Mapped mapped) {
        Encoder out = new Encoder();
        mapped.mapping().encode(out);
        return frame(EventTag.MAP, out.flag(mapped.clears()));
    }

    /** The part of the payload that is the same wherever the mapping lies. */
    public static byte[] encodeAfterAddress(Event.Mapped mapped) {
        Encoder out = new Encoder();
        mapped.mapping().encodeAfterStart(out);
        return out.flag(mapped.clears()).toBytes();
    }

    public static byte[] encode(Event.ProcessEnd end) {
        return frame(
                EventTag.PROCESS_END,
                new Encoder()
                        .word(end.process())
                        .word(Encoder.positionOf(end.kind()))
                        .word(end.code()));
    }

    public static byte[] encodePatch(long process, long address, byte[] bytes) {
        return frame(EventTag.PATCH, new Encoder().word(process).word(address).raw(bytes));
    }

    public static byte[] encodeReach() {
        return new byte[] {EventTag.REACH};
    }

    private static byte[] frame(int tag, Encoder payload) {
        return new Encoder().varint(tag).bytes(payload.toBytes()).toBytes();
    }
}
