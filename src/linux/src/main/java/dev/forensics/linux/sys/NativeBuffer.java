package dev.forensics.linux.sys;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import dev.forensics.linux.sys.Kernel.Call;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.charset.StandardCharsets;

/** Memory outside the heap that the kernel can be pointed at. A mapping is freed by {@link #close}. */
public final class NativeBuffer implements AutoCloseable {
    private static final int DATA_BYTES = 1 << 20;
    private static final int MADV_DONTNEED = 4;
    private static final Cleaner CLEANER = Cleaner.create();

    /** Apart from the arguments, since most threads only ever need those, and a service has several. */
    private static final ThreadLocal<NativeBuffer> DATA = ThreadLocal.withInitial(NativeBuffer::mapData);

    private static final ThreadLocal<NativeBuffer> ARGUMENTS = ThreadLocal.withInitial(() -> allocate(32768));

    private final long address;
    private final ByteBuffer bytes;
    private final Runnable release;

    private NativeBuffer(long address, ByteBuffer bytes, Runnable release) {
        this.address = address;
        this.bytes = bytes.order(ByteOrder.LITTLE_ENDIAN);
        this.release = release;
    }

    private static NativeBuffer allocate(int length) {
        ByteBuffer bytes = ByteBuffer.allocateDirect(length);
        return new NativeBuffer(addressOf(bytes), bytes, () -> {});
    }

    /** Unlike a direct buffer, it takes memory only where it is used. It goes some time after its thread. */
    private static NativeBuffer mapData() {
        NativeBuffer data =
                map(DATA_BYTES, Kernel.PROT_READ | Kernel.PROT_WRITE, Kernel.MAP_PRIVATE | Kernel.MAP_ANONYMOUS, -1);
        CLEANER.register(data, data.release);
        return data;
    }

    /** Gives back the memory behind {@link #data}, for a thread that will hardly need it for a while. */
    public static void dropData() {
        Kernel.call(Call.MADVISE, data().address, DATA_BYTES, MADV_DONTNEED);
    }

    /** This thread's 1 MiB for the data of one call. Whoever is called next may overwrite it. */
    public static NativeBuffer data() {
        return DATA.get();
    }

    /** This thread's 32 KiB for the structures of one call, with the first {@code zeroedBytes} cleared. */
    public static NativeBuffer arguments(int zeroedBytes) {
        NativeBuffer buffer = ARGUMENTS.get();
        for (int at = 0; at < zeroedBytes; at += Long.BYTES) {
            buffer.bytes.putLong(at, 0);
        }
        return buffer;
    }

    /** Lets another thread do {@code work} with this thread's buffers, while this one waits for it. */
    public static Runnable lendTo(Runnable work) {
        NativeBuffer data = DATA.get();
        NativeBuffer arguments = ARGUMENTS.get();
        return () -> {
            DATA.set(data);
            ARGUMENTS.set(arguments);
            work.run();
        };
    }

    /** A terminated string in {@link #data}. */
    public static long string(String text) {
        byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
        data().bytes.put(0, encoded).put(encoded.length, (byte) 0);
        return data().address;
    }

    public static NativeBuffer map(int length, int protection, int flags, int descriptor) {
        long address =
                Kernel.require(Kernel.call(Call.MMAP, 0, length, protection, flags, descriptor, 0), "map memory");
        return new NativeBuffer(
                address,
                new Pointer(address).getByteBuffer(0, length),
                () -> Kernel.call(Call.MUNMAP, address, length));
    }

    /** Takes a mapped file's pages out of this JVM's resident memory. They come back when they are read. */
    public static void dropPagesOf(MappedByteBuffer file) {
        Kernel.call(Call.MADVISE, addressOf(file), file.capacity(), MADV_DONTNEED);
    }

    private static long addressOf(ByteBuffer direct) {
        return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
    }

    /** A page that holds machine code, ready to be called. */
    public static NativeBuffer executable(byte[] code) {
        NativeBuffer page = map(
                Kernel.PAGE_BYTES, Kernel.PROT_READ | Kernel.PROT_WRITE, Kernel.MAP_PRIVATE | Kernel.MAP_ANONYMOUS, -1);
        page.bytes.put(0, code);
        Kernel.require(
                Kernel.call(Call.MPROTECT, page.address, Kernel.PAGE_BYTES, Kernel.PROT_READ | Kernel.PROT_EXEC),
                "make memory executable");
        return page;
    }

    public long address() {
        return address;
    }

    /** Little-endian; use absolute positions only. */
    public ByteBuffer bytes() {
        return bytes;
    }

    public byte[] copy(int offset, int length) {
        byte[] copy = new byte[length];
        bytes.get(offset, copy);
        return copy;
    }

    @Override
    public void close() {
        release.run();
    }
}
