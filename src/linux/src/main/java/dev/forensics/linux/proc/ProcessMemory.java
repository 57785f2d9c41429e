package dev.forensics.linux.proc;

import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * Another process's address space, whatever the protection of its pages. The files stay open, so access outlasts a drop
 * of privileges, and ends with an exec.
 */
public final class ProcessMemory implements AutoCloseable {
    public static final int MAX_PAGES_PER_READ = 256;
    private static final int PAGE_BYTES = Kernel.PAGE_BYTES;
    private static final int IOVEC_BYTES = 16;

    private final int pid;
    private final Descriptor memory;
    private final Descriptor maps;
    private final PageMap pageMap;

    private ProcessMemory(int pid, Descriptor memory, Descriptor maps, Descriptor pages) {
        this.pid = pid;
        this.memory = memory;
        this.maps = maps;
        this.pageMap = new PageMap(pages);
    }

    public static ProcessMemory open(int pid) {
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
                Descriptor.require(pages, action));
    }

    public PageMap pageMap() {
        return pageMap;
    }

    public List<MapsEntry> maps() {
        return MapsEntry.parse(maps.readAll());
    }

    public List<MapsEntry> mapsOverlapping(long start, long end) {
        return MapsQuery.overlapping(maps, start, end)
                .orElseGet(() -> maps().stream()
                        .filter(entry -> entry.start() < end && entry.end() > start)
                        .toList());
    }

    /** Returns how many bytes could be read. */
    public int read(long address, byte[] into, int offset, int length) {
        return memory.read(address, into, offset, length);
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
        for (int done = 0; done < addresses.length; ) {
            done += readPagesAtOnce(addresses, done, into);
            if (done < addresses.length) {
                int offset = done * PAGE_BYTES;
                if (read(addresses[done], into, offset, PAGE_BYTES) != PAGE_BYTES) {
                    Arrays.fill(into, offset, offset + PAGE_BYTES, (byte) 0);
                    unreadable.set(done);
                }
                done++;
            }
        }
        return unreadable;
    }

    /** Copies once rather than twice, but stops at the first page that the process could not read itself. */
    private int readPagesAtOnce(long[] addresses, int first, byte[] into) {
        int count = Math.min(addresses.length - first, MAX_PAGES_PER_READ);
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
        return memory.write(address, from, offset, length);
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
