package dev.forensics.record.arena;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.record.arena.SliceMerge.Result;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SliceMergeTest {
    private static final int SLICE_SPACING = 64;

    private final Writer master = new Writer();
    private final Writer worker = new Writer();
    private final StringBuilder stream = new StringBuilder();
    private final SliceMerge merge = new SliceMerge(new SliceMerge.Sink() {
        @Override
        public boolean take(EventBuffer buffer, int length) {
            byte[] events = new byte[length];
            buffer.read(events, 0, length);
            stream.append(new String(events, StandardCharsets.US_ASCII));
            return true;
        }

        @Override
        public void leaveOpen(EventBuffer buffer) {
            stream.append('(');
        }

        @Override
        public void close(EventBuffer buffer) {
            stream.append(')');
        }
    });

    /** Plays an agent. */
    private static final class Writer {
        private final NativeBuffer memory = NativeBuffer.map(
                Abi.EVENT_BUFFER_AT_BLOCKS + Abi.BLOCK_BYTES,
                Kernel.PROT_READ | Kernel.PROT_WRITE,
                Kernel.MAP_SHARED | Kernel.MAP_ANONYMOUS,
                -1);
        final ByteBuffer bytes = memory.bytes();
        final EventBuffer buffer = new EventBuffer(memory);
        int slice = Abi.EVENT_BUFFER_AT_FIRST;

        void begin(int number, String events) {
            int next = Math.max(Abi.EVENT_BUFFER_AT_BLOCKS, slice + SLICE_SPACING);
            bytes.putInt(slice + Abi.SLICE_AT_NEXT, next).putInt(next + Abi.SLICE_AT_NUMBER, number);
            slice = next;
            add(events);
        }

        void goAlone() {
            bytes.putInt(slice + Abi.SLICE_AT_BYTES, bytes.getInt(slice + Abi.SLICE_AT_BYTES) | Abi.SLICE_IS_OPEN);
        }

        void add(String events) {
            int length = bytes.getInt(slice + Abi.SLICE_AT_BYTES) & ~Abi.SLICE_IS_OPEN;
            bytes.put(slice + Abi.SLICE_SIZE + length, events.getBytes(StandardCharsets.US_ASCII))
                    .putInt(slice + Abi.SLICE_AT_BYTES, length + events.length());
        }
    }

    @AfterEach
    void unmap() {
        master.buffer.close();
        worker.buffer.close();
    }

    private Result drainUpTo(int latest) {
        return merge.drain(latest, () -> List.of(master.buffer, worker.buffer));
    }

    @Test
    void anOpenSliceGetsItsEndBeforeItsProcessBeginsAnother() {
        worker.begin(1, "a");
        worker.goAlone();
        master.begin(2, "b");
        assertThat(drainUpTo(2)).isEqualTo(Result.COMPLETE);
        assertThat(stream).hasToString("a(b");
        worker.add("c");
        worker.begin(3, "d");
        assertThat(drainUpTo(3)).isEqualTo(Result.COMPLETE);
        assertThat(stream).hasToString("a(bc)d");
    }

    @Test
    void aSliceAfterAnOpenOneOfTheSameProcessIsRefused() {
        worker.begin(1, "a");
        worker.goAlone();
        worker.begin(2, "b");
        assertThat(drainUpTo(2)).isEqualTo(Result.BROKEN);
    }

    @Test
    void slicesComeInTheOrderOfTheirNumbersAndTheLatestAsItGrows() {
        worker.begin(1, "a");
        master.begin(2, "b");
        master.begin(3, "");
        worker.begin(4, "c");
        assertThat(drainUpTo(4)).isEqualTo(Result.COMPLETE);
        worker.add("d");
        master.begin(5, "e");
        assertThat(drainUpTo(4)).isEqualTo(Result.COMPLETE);
        assertThat(stream).hasToString("abcd");
        assertThat(drainUpTo(5)).isEqualTo(Result.COMPLETE);
        assertThat(stream).hasToString("abcde");
    }

    @Test
    void nothingAfterAMissingSliceIsPassedOn() {
        master.begin(1, "a");
        worker.begin(3, "c");
        assertThat(drainUpTo(3)).isEqualTo(Result.BROKEN);
        assertThat(stream).hasToString("a");
    }

    @Test
    void aCounterThatGoesBackIsRefused() {
        master.begin(1, "a");
        drainUpTo(1);
        assertThat(drainUpTo(0)).isEqualTo(Result.BROKEN);
    }

    @Test
    void aLengthOrALinkBeyondTheBufferIsRefused() {
        master.begin(1, "a");
        master.bytes.putInt(master.slice + Abi.SLICE_AT_BYTES, Abi.BLOCK_BYTES);
        assertThat(drainUpTo(1)).isEqualTo(Result.BROKEN);
        merge.restart();
        worker.bytes.putInt(Abi.EVENT_BUFFER_AT_FIRST + Abi.SLICE_AT_NEXT, worker.bytes.capacity());
        assertThat(drainUpTo(1)).isEqualTo(Result.BROKEN);
        assertThat(stream).isEmpty();
    }
}
