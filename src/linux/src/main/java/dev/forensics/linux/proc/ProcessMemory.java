package dev.forensics.linux.proc;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Another process's address space, whatever the protection of its pages. The files stay open, so access outlasts a drop
 * of privileges, and ends with an exec.
 */
public final class ProcessMemory implements AutoCloseable {
    public static final int MAX_PAGES_PER_READ = 256;
    private static final int PAGE_BYTES = Kernel.PAGE_BYTES;
    private static final int IOVEC_BYTES = 16;
    private static final String NEEDS_TRACER = ": this kernel lets only a tracer do that (proc_mem.force_override),"
            + " and the process cannot be traced. End its debugger, or boot with proc_mem.force_override=always.";

    private final int pid;
    private final Descriptor memory;
    private final Descriptor maps;
    private final PageMap pageMap;
    private final boolean isStoppedTracee;
    private WeakReference<@Nullable ParsedMaps> lastMaps = new WeakReference<>(null);
    private boolean isForcing;
    private BiConsumer<long[], byte[]> pageEditor = (addresses, content) -> {};

    private ProcessMemory(int pid, Descriptor memory, Descriptor maps, Descriptor pages, boolean isStoppedTracee) {
        this.isStoppedTracee = isStoppedTracee;
        this.pid = pid;
        this.memory = memory;
        this.maps = maps;
        this.pageMap = new PageMap(pages);
    }

    public static ProcessMemory open(int pid) {
        return open(pid, false);
    }

    /** For a process that this thread traces, and that is stopped whenever its memory is used. */
    public static ProcessMemory ofStoppedTracee(int pid) {
        return open(pid, true);
    }

    private static ProcessMemory open(int pid, boolean isStoppedTracee) {
        long memory = Descriptor.openRaw("/proc/" + pid + "/mem", Descriptor.READ_WRITE);
        long maps = Descriptor.openRaw("/proc/" + pid + "/maps", Descriptor.READ_ONLY);
        long pages = Descriptor.openRaw("/proc/" + pid + "/pagemap", Descriptor.READ_ONLY);
        if (Math.min(memory, Math.min(maps, pages)) < 0) {
            List.of(memory, maps, pages).forEach(result -> Descriptor.of(result).ifPresent(Descriptor::close));
        }
        String action = "open the memory of process " + pid;
        return new ProcessMemory(
                pid,
                Descriptor.require(memory, action),
                Descriptor.require(maps, action),
                Descriptor.require(pages, action),
                isStoppedTracee);
    }

    public PageMap pageMap() {
        return pageMap;
    }

    /** A checkpoint asks several times, and mostly gets the same text. */
    public List<MapsEntry> maps() {
        ByteBuffer text = ByteBuffer.wrap(maps.readAll());
        ParsedMaps parsed = lastMaps.get();
        if (parsed == null || !parsed.text.equals(text)) {
            parsed = new ParsedMaps(text, List.copyOf(MapsEntry.parse(text.array())));
            lastMaps = new WeakReference<>(parsed);
        }
        return parsed.entries;
    }

    private record ParsedMaps(ByteBuffer text, List<MapsEntry> entries) {}

    public List<MapsEntry> mapsOverlapping(long start, long end) {
        return MapsQuery.overlapping(maps, start, end);
    }

    /** Does much reading or writing against the protection of pages, on a kernel where each would have to be set up. */
    public void forcing(Runnable work) {
        if (!ForcedAccess.IS_RESTRICTED || isStoppedTracee || isForcing) {
            work.run();
            return;
        }
        isForcing = true;
        try {
            ForcedAccess.asTracerOf(pid, work);
        } finally {
            isForcing = false;
        }
    }

    private boolean needsForceToRead(long address) {
        return ForcedAccess.IS_RESTRICTED
                && mapsOverlapping(address, address + 1).stream()
                        .anyMatch(entry -> (entry.protection() & Kernel.PROT_READ) == 0);
    }

    /** Returns how many bytes could be read. */
    public int read(long address, byte[] into, int offset, int length) {
        int[] done = {memory.read(address, into, offset, length)};
        if (done[0] < length && ForcedAccess.IS_RESTRICTED && isStoppedTracee) {
            done[0] += ForcedAccess.peek(pid, address + done[0], into, offset + done[0], length - done[0]);
        } else if (done[0] < length && needsForceToRead(address + done[0])) {
            forcing(() -> done[0] = readAsTracer(address, into, offset, length));
        }
        return done[0];
    }

    /** Without the right to trace, protected pages would pass for missing ones. */
    private int readAsTracer(long address, byte[] into, int offset, int length) {
        int done = memory.read(address, into, offset, length);
        if (done < length && ProcFiles.statusNumber(pid, "TracerPid") != Kernel.call(Call.GETTID)) {
            throw new ForensicsException("cannot read the protected memory of process " + pid + NEEDS_TRACER);
        }
        return done;
    }

    /** Shorter than asked where the mapping ends. */
    public byte[] read(long address, int length) {
        byte[] bytes = new byte[length];
        int got = read(address, bytes, 0, length);
        return got == length ? bytes : Arrays.copyOf(bytes, got);
    }

    /** Little-endian, and zero where there is nothing to read. */
    public ByteBuffer readBuffer(long address, int length) {
        byte[] bytes = new byte[length];
        read(address, bytes, 0, length);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    public long readLong(long address) {
        return readBuffer(address, Long.BYTES).getLong();
    }

    public int readInt(long address) {
        return readBuffer(address, Integer.BYTES).getInt();
    }

    /** Reads {@code count} ints that lie {@code stride} bytes apart, many in one call. */
    public int[] readInts(long address, long stride, int count) {
        return readInts(count, index -> address + index * stride);
    }

    /** The same for ints that lie anywhere. */
    public int[] readInts(int count, IntToLongFunction addressOf) {
        int[] values = new int[count];
        NativeBuffer data = NativeBuffer.data();
        for (int done = 0; done < count; ) {
            int batch = Math.min(count - done, MAX_PAGES_PER_READ);
            NativeBuffer vectors = NativeBuffer.arguments(0);
            ByteBuffer list = vectors.bytes().putLong(0, data.address()).putLong(8, (long) batch * Integer.BYTES);
            for (int i = 1; i <= batch; i++) {
                list.putLong(i * IOVEC_BYTES, addressOf.applyAsLong(done + i - 1))
                        .putLong(i * IOVEC_BYTES + 8, Integer.BYTES);
            }
            long got = Kernel.call(
                    Call.PROCESS_VM_READV, pid, vectors.address(), 1, vectors.address() + IOVEC_BYTES, batch);
            for (int i = 0; i < batch; i++, done++) {
                boolean isRead = got >= (i + 1L) * Integer.BYTES;
                values[done] = isRead ? data.bytes().getInt(i * Integer.BYTES) : readInt(addressOf.applyAsLong(done));
            }
        }
        return values;
    }

    public String readString(long address, int maxBytes) {
        byte[] bytes = read(address, maxBytes);
        int length = 0;
        while (length < bytes.length && bytes[length] != 0) {
            length++;
        }
        return new String(bytes, 0, length, StandardCharsets.UTF_8);
    }

    /** Reads scattered pages side by side, and returns those that could not be read; they come out as zeros. */
    public BitSet readPages(long[] addresses, byte[] into) {
        BitSet unreadable = new BitSet();
        readPagesFrom(0, addresses, into, unreadable);
        pageEditor.accept(addresses, into);
        return unreadable;
    }

    /** From now on, what {@link #readPages} has read goes through {@code editor}. */
    public void editPagesWith(BiConsumer<long[], byte[]> editor) {
        pageEditor = editor;
    }

    private void readPagesFrom(int first, long[] addresses, byte[] into, BitSet unreadable) {
        for (int done = first; (done += readPagesAtOnce(addresses, done, into)) < addresses.length; done++) {
            if (!isForcing && !isStoppedTracee && needsForceToRead(addresses[done])) {
                int rest = done;
                forcing(() -> readPagesFrom(rest, addresses, into, unreadable));
                return;
            }
            int offset = done * PAGE_BYTES;
            if (read(addresses[done], into, offset, PAGE_BYTES) != PAGE_BYTES) {
                Arrays.fill(into, offset, offset + PAGE_BYTES, (byte) 0);
                unreadable.set(done);
            }
        }
    }

    /** Copies once rather than twice, but stops at the first page that the process could not read itself. */
    private int readPagesAtOnce(long[] addresses, int first, byte[] into) {
        int count = Math.min(addresses.length - first, MAX_PAGES_PER_READ);
        if (count == 0) {
            return 0;
        }
        NativeBuffer data = NativeBuffer.data();
        NativeBuffer vectors = NativeBuffer.arguments(0);
        ByteBuffer list = vectors.bytes().putLong(0, data.address()).putLong(8, (long) count * PAGE_BYTES);
        int ranges = 0;
        for (int i = first; i < first + count; i++) {
            if (i == first || addresses[i] != addresses[i - 1] + PAGE_BYTES) {
                ranges++;
                list.putLong(ranges * IOVEC_BYTES, addresses[i]).putLong(ranges * IOVEC_BYTES + 8, 0);
            }
            list.putLong(ranges * IOVEC_BYTES + 8, list.getLong(ranges * IOVEC_BYTES + 8) + PAGE_BYTES);
        }
        long got =
                Kernel.call(Call.PROCESS_VM_READV, pid, vectors.address(), 1, vectors.address() + IOVEC_BYTES, ranges);
        int pages = (int) Math.max(0, got / PAGE_BYTES);
        data.bytes().get(0, into, first * PAGE_BYTES, pages * PAGE_BYTES);
        return pages;
    }

    public boolean write(long address, byte[] from, int offset, int length) {
        boolean[] isWritten = {memory.write(address, from, offset, length)};
        if (!isWritten[0] && ForcedAccess.IS_RESTRICTED && isStoppedTracee) {
            return ForcedAccess.poke(pid, address, from, offset, length);
        }
        if (!isWritten[0]
                && ForcedAccess.IS_RESTRICTED
                && !mapsOverlapping(address, address + length).isEmpty()) {
            forcing(() -> isWritten[0] = memory.write(address, from, offset, length));
        }
        return isWritten[0];
    }

    /** For a change that later ones depend on. */
    public void writeOrThrow(long address, byte[] bytes) {
        if (!write(address, bytes)) {
            throw new ForensicsException(
                    "cannot change the code of process " + pid + (ForcedAccess.IS_RESTRICTED ? NEEDS_TRACER : ""));
        }
    }

    public boolean write(long address, byte[] bytes) {
        return write(address, bytes, 0, bytes.length);
    }

    public boolean writeLong(long address, long value) {
        return write(address, littleEndian(Long.BYTES).putLong(value).array());
    }

    public boolean writeInt(long address, int value) {
        return write(address, littleEndian(Integer.BYTES).putInt(value).array());
    }

    public static ByteBuffer littleEndian(int length) {
        return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    }

    @Override
    public void close() {
        memory.close();
        maps.close();
        pageMap.close();
    }
}
