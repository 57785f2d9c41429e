package dev.forensics.replay.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.x86.cpu.HostCpu;
import dev.forensics.x86.cpu.VectorState;
import java.nio.ByteBuffer;

/**
 * The memory through which a sandbox's replay agents get a run of events (feed.h). Replayed code can write to it, so
 * what is read from it is kept within bounds.
 */
public final class Feed implements AutoCloseable {
    final ByteBuffer bytes;

    private final NativeBuffer mapping;
    private int length;

    Feed(Descriptor file) {
        mapping =
                NativeBuffer.map(Abi.FEED_SIZE, Kernel.PROT_READ | Kernel.PROT_WRITE, Kernel.MAP_SHARED, file.number());
        bytes = mapping.bytes();
    }

    public void load(byte[] events, int start, int end, long[] clocks) {
        length = end - start;
        bytes.put(Abi.FEED_AT_EVENTS, events, start, length)
                .putLong(Abi.FEED_AT_POSITION, 0)
                .putLong(Abi.FEED_AT_END, length)
                .putLong(Abi.FEED_AT_STOP, 0)
                .putLong(Abi.FEED_AT_OUTPUT_BYTES, 0)
                .putLong(Abi.FEED_AT_VECTOR_COMPONENTS, HostCpu.get().enabledComponents() & VectorState.COMPONENTS);
        for (int slot = 0; slot < clocks.length; slot++) {
            bytes.putLong(Abi.FEED_AT_CLOCKS + slot * Long.BYTES, clocks[slot]);
        }
    }

    /** Changes a byte of the loaded events. */
    public void prepare(int position, byte value) {
        bytes.put(Abi.FEED_AT_EVENTS + position, value);
    }

    void setOn(boolean isOn) {
        bytes.putLong(Abi.FEED_AT_IS_ON, isOn ? 1 : 0);
    }

    /** Where in the run the next event to take effect starts. */
    public int position() {
        return (int) Math.max(0, Math.min(length, bytes.getLong(Abi.FEED_AT_POSITION)));
    }

    public void endAfterNextEvent() {
        bytes.putLong(Abi.FEED_AT_END, Math.min(length, position() + 1));
    }

    /** Why an agent has ended the run, or zero. */
    public long stop() {
        return bytes.getLong(Abi.FEED_AT_STOP);
    }

    public long differingAddress() {
        return bytes.getLong(Abi.FEED_AT_ADDRESS);
    }

    public long differingLength() {
        return bytes.getLong(Abi.FEED_AT_LENGTH);
    }

    public void readClocks(long[] clocks) {
        for (int slot = 0; slot < clocks.length; slot++) {
            clocks[slot] = bytes.getLong(Abi.FEED_AT_CLOCKS + slot * Long.BYTES);
        }
    }

    /** Of what the run's marked calls have sent, one after the other. */
    public byte[] output(int start, int count) {
        return mapping.copy(Abi.FEED_AT_OUTPUT + start, count);
    }

    @Override
    public void close() {
        mapping.close();
    }
}
