package dev.forensics.report.process;

import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.ProgramState;
import dev.forensics.linux.elf.ElfSymbol;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.FrameRegisters;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A process at one moment. Memory that is not there reads as zero. Pages are cached, so small reads are cheap. */
public final class ProcessView implements ProgramState {
    private static final int MOST_PAGES = 8192;
    private static final int LONGEST_READ = 16 << 20;

    private final ProgramState state;
    private final ProcessViews views;
    private final Map<Long, ByteBuffer> pages = new HashMap<>();
    private final Map<Long, Boolean> signalReturns = new HashMap<>();
    private @Nullable NavigableMap<Long, Mapping> mappings;
    private @Nullable List<ThreadImage> threads;
    private @Nullable List<ElfModule> modules;
    private LockHistory locks = LockHistory.NONE;

    ProcessView(ProgramState state, ProcessViews views) {
        this.state = state;
        this.views = views;
    }

    /** The history must leave the process where it found it. */
    public ProcessView with(LockHistory history) {
        locks = history;
        return this;
    }

    public LockHistory locks() {
        return locks;
    }

    @Override
    public List<ThreadImage> threads() {
        if (threads == null) {
            threads = state.threads();
        }
        return threads;
    }

    @Override
    public Optional<ThreadImage> thread(int tid) {
        return state.thread(tid);
    }

    private NavigableMap<Long, Mapping> byStart() {
        if (mappings == null) {
            NavigableMap<Long, Mapping> all = new TreeMap<>();
            state.mappings().forEach(mapping -> all.put(mapping.start(), mapping));
            mappings = all;
        }
        return mappings;
    }

    @Override
    public List<Mapping> mappings() {
        return List.copyOf(byStart().values());
    }

    @Override
    public Optional<Mapping> mappingAt(long address) {
        return Optional.ofNullable(byStart().floorEntry(address))
                .map(Map.Entry::getValue)
                .filter(mapping -> mapping.contains(address));
    }

    public boolean isMapped(long address) {
        return mappingAt(address).filter(mapping -> mapping.protection() != 0).isPresent();
    }

    private ByteBuffer page(long address) {
        if (pages.size() > MOST_PAGES) {
            pages.clear();
        }
        return pages.computeIfAbsent(
                address & -Kernel.PAGE_BYTES,
                start -> ByteBuffer.wrap(state.read(start, Kernel.PAGE_BYTES)).order(ByteOrder.LITTLE_ENDIAN));
    }

    /** At most 16 MiB, and nothing for a negative length. */
    @Override
    public byte[] read(long address, int length) {
        if (length > Kernel.PAGE_BYTES) {
            return state.read(address, Math.min(length, LONGEST_READ));
        }
        byte[] bytes = new byte[Math.max(0, length)];
        for (int done = 0; done < bytes.length; ) {
            ByteBuffer page = page(address + done);
            int at = (int) ((address + done) & (Kernel.PAGE_BYTES - 1));
            int count = Math.min(bytes.length - done, page.limit() - at);
            if (count <= 0) {
                return Arrays.copyOf(bytes, done);
            }
            page.get(at, bytes, done, count);
            done += count;
        }
        return bytes;
    }

    @Override
    public long readLong(long address) {
        return readUnsigned(address, Long.BYTES);
    }

    public int readInt(long address) {
        return (int) readUnsigned(address, Integer.BYTES);
    }

    public int readUnsignedShort(long address) {
        return (int) readUnsigned(address, Short.BYTES);
    }

    public int readUnsignedByte(long address) {
        return (int) readUnsigned(address, 1);
    }

    /** Of one to eight bytes. */
    public long readUnsigned(long address, int size) {
        ByteBuffer page = page(address);
        int at = (int) (address & (Kernel.PAGE_BYTES - 1));
        return at + Long.BYTES <= page.limit()
                ? page.getLong(at) & (-1L >>> (Long.SIZE - Byte.SIZE * size))
                : ProcessMemory.littleEndian(Long.BYTES)
                        .put(read(address, size))
                        .getLong(0);
    }

    /** UTF-8 up to its terminating zero, or its first so many bytes. */
    public String readText(long address, int longest) {
        int length = 0;
        while (length < longest && readUnsignedByte(address + length) != 0) {
            length++;
        }
        return new String(read(address, length), StandardCharsets.UTF_8);
    }

    /** Those with code, by address. */
    public List<ElfModule> modules() {
        if (modules == null) {
            modules = byStart().values().stream()
                    .flatMap(mapping -> views.moduleOf(mapping, state).stream())
                    .distinct()
                    .toList();
        }
        return modules;
    }

    /** The entries of a function, in every file that defines one of that name. */
    public Set<Long> functions(String name) {
        return modules().stream()
                .flatMap(module -> module.symbol(name).stream())
                .filter(ElfSymbol::isFunction)
                .map(ElfSymbol::address)
                .collect(Collectors.toSet());
    }

    /** The one whose code is at an address. */
    public Optional<ElfModule> moduleAt(long pc) {
        return mappingAt(pc).flatMap(mapping -> views.moduleOf(mapping, state));
    }

    public NativeStack unwind(ThreadImage thread) {
        return unwind(FrameRegisters.of(thread.registers()));
    }

    /** By the unwind tables and through signal frames, as far as that is certain. It does not ask gdb. */
    public NativeStack unwind(FrameRegisters start) {
        return NativeStack.from(start, this);
    }

    /** Whether this is where a signal handler returns to. */
    public boolean isSignalFrame(FrameRegisters frame) {
        return frame.isAfterCall()
                && signalReturns.computeIfAbsent(
                        frame.pc(), pc -> FrameRegisters.returnsFromSignal(read(pc, FrameRegisters.SIGRETURN_BYTES)));
    }

    /** A native frame, after those that were inlined into it. Where there is a gdb, it is asked once for each address. */
    public List<StackFrame> describe(FrameRegisters frame) {
        ElfModule module = moduleAt(frame.instruction()).orElse(null);
        if (module == null) {
            return List.of(new StackFrame(Quoting.hex(frame.pc()), null, null, null, null, null, false));
        }
        return module.described.computeIfAbsent(frame.isAfterCall() ? -frame.pc() : frame.pc(), unused -> {
            boolean isSignal = isSignalFrame(frame);
            List<StackFrame> known = isSignal ? List.of() : symbolizer().framesAt(frame.pc(), frame.instruction());
            return !known.isEmpty() && known.get(0).function() != null
                    ? known
                    : List.of(new StackFrame(
                            Quoting.hex(frame.pc()),
                            module.symbolAt(frame.instruction())
                                    .map(ElfSymbol::name)
                                    .orElse(null),
                            null,
                            null,
                            module.path(),
                            Quoting.hex(frame.pc() - module.bias()),
                            isSignal));
        });
    }

    /** With a mark at the end of one that is not complete. */
    public List<StackFrame> describe(NativeStack stack) {
        List<StackFrame> frames = new ArrayList<>();
        stack.frames().forEach(frame -> frames.addAll(describe(frame)));
        if (!stack.isComplete()) {
            frames.add(StackFrame.unreadable(StackFrame.NATIVE, "no unwind table leads further"));
        }
        return frames;
    }

    /** gdb, ready for questions about this moment. It may be missing, and then answers nothing. */
    public Symbolizer symbolizer() {
        views.symbols().use(mappings());
        return views.symbols();
    }
}
