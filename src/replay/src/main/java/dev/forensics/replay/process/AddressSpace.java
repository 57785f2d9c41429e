package dev.forensics.replay.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.Decoder;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.Mapping.Kind;
import dev.forensics.x86.code.FreeSpace;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;

/**
 * A replay process's mappings, and the calls that change them. A file's mapping is a part of the sandbox's copies of all
 * files, and only this model knows what it stands for.
 */
public final class AddressSpace implements FreeSpace {
    private static final int PRIVATE = Kernel.MAP_PRIVATE | Kernel.MAP_FIXED | Kernel.MAP_NORESERVE;
    private static final int MOVE_TO_FIXED_ADDRESS = 3;
    private static final int MADV_DONTNEED = 4;
    private static final long LOWEST_FREE_ADDRESS = 0x10000;
    private static final long LARGEST_STACK_STEP = 1L << 30;

    private final SandboxedTracee tracee;
    private final UnpackedFiles files;
    private final SharedObjects objects;
    private final NavigableMap<Long, Mapping> mappings = new TreeMap<>();

    AddressSpace(SandboxedTracee tracee, UnpackedFiles files, SharedObjects objects) {
        this.tracee = tracee;
        this.files = files;
        this.objects = objects;
        files.users.add(this);
    }

    void release() {
        files.users.remove(this);
    }

    AddressSpace copyFor(SandboxedTracee fork, SharedObjects forkObjects) {
        AddressSpace copy = new AddressSpace(fork, files, forkObjects);
        copy.mappings.putAll(mappings);
        return copy;
    }

    public Collection<Mapping> mappings() {
        return mappings.values();
    }

    public Optional<Mapping> at(long address) {
        return Optional.ofNullable(mappings.floorEntry(address))
                .map(Map.Entry::getValue)
                .filter(found -> address < found.end());
    }

    /** The parts of mappings between two addresses. */
    public List<Mapping> within(long start, long end) {
        List<Mapping> parts = new ArrayList<>();
        long first = at(start).map(Mapping::start).orElse(start);
        for (Mapping mapping : mappings.subMap(first, Math.max(first, end)).values()) {
            if (start < end) {
                parts.add(mapping.withBounds(Math.max(start, mapping.start()), Math.min(end, mapping.end())));
            }
        }
        return parts;
    }

    /** How far the mappings reach from {@code start} without a hole, up to {@code end}. */
    public long reach(long start, long end) {
        long reached = start;
        for (Mapping part : within(start, end)) {
            reached = part.start() == reached ? part.end() : reached;
        }
        return reached;
    }

    /** Takes a range out of the model, and returns what was there. */
    private List<Mapping> carve(long start, long end) {
        if (start < 0
                || end < start
                || end > Decoder.ADDRESS_LIMIT
                || (start < Abi.AGENT_END && end > Abi.AGENT_START)) {
            throw Decoder.damaged("mapping");
        }
        List<Mapping> removed = within(start, end);
        for (long cut : new long[] {start, end}) {
            at(cut).filter(mapping -> mapping.start() < cut).ifPresent(mapping -> {
                put(mapping.withBounds(mapping.start(), cut));
                put(mapping.withBounds(cut, mapping.end()));
            });
        }
        mappings.subMap(start, end).clear();
        return removed;
    }

    private void put(Mapping mapping) {
        mappings.put(mapping.start(), mapping);
    }

    private void execute(long address, Call call, long... arguments) {
        long result = tracee.call(call, arguments);
        if (Kernel.isError(result)) {
            throw new Diverged(address, "this machine cannot map that memory: " + Errno.describe((int) -result));
        }
    }

    public void map(Mapping mapping) {
        carve(mapping.start(), mapping.end());
        put(mapping);
        if (mapping.kind() != Kind.SHARED) {
            mapPrivate(mapping);
            return;
        }
        for (SharedObjects.Extent extent : objects.extents(mapping.backing(), mapping.offset(), mapping.length())) {
            long address = mapping.start() + extent.offset() - mapping.offset();
            execute(
                    address,
                    Call.MMAP,
                    address,
                    extent.length(),
                    mapping.protection(),
                    Kernel.MAP_SHARED | Kernel.MAP_FIXED,
                    Abi.POOL_DESCRIPTOR,
                    extent.poolOffset());
        }
    }

    /** Beyond the end of its file, a mapping has zeros. */
    private void mapPrivate(Mapping mapping) {
        long start = mapping.start();
        int protection = mapping.protection();
        if (mapping.kind() == Kind.FILE) {
            UnpackedFiles.Part part = files.unpack(mapping.backing(), mapping.offset(), mapping.length());
            if (part.length() > 0) {
                execute(
                        start,
                        Call.MMAP,
                        start,
                        part.length(),
                        protection,
                        PRIVATE,
                        Abi.FILES_DESCRIPTOR,
                        part.offset());
            }
            start += part.length();
        }
        if (start < mapping.end()) {
            execute(start, Call.MMAP, start, mapping.end() - start, protection, PRIVATE | Kernel.MAP_ANONYMOUS, -1, 0);
        }
    }

    public void unmap(long start, long end) {
        if (!carve(start, end).isEmpty()) {
            execute(start, Call.MUNMAP, start, end - start);
        }
    }

    /** As in the kernel, the change stops at the first hole. */
    public void protect(long start, long end, int protection) {
        long reached = reach(start, end);
        carve(start, reached).forEach(part -> put(part.withProtection(protection)));
        execute(start, Call.MPROTECT, start, reached - start, protection);
    }

    /** Takes from a page all rights but these, until the next call. Its mapping is still shown with its own. */
    public void restrictPage(long page, int allowed) {
        at(page).ifPresent(mapping ->
                execute(page, Call.MPROTECT, page, Kernel.PAGE_BYTES, mapping.protection() & allowed));
    }

    /** An old length of zero makes a second mapping of a shared object, which the recording describes by itself. */
    public void move(long from, long oldLength, long to, long newLength, boolean keepsOld) {
        long kept = Math.min(oldLength, newLength);
        Optional<Mapping> last = at(from + kept - 1);
        unmap(from + kept, from + oldLength);
        if (to != from) {
            for (Mapping part : carve(from, from + kept)) {
                Mapping moved = part.movedBy(to - from);
                if (part.kind() == Kind.SHARED) {
                    execute(part.start(), Call.MUNMAP, part.start(), part.length());
                    map(moved);
                } else {
                    carve(moved.start(), moved.end());
                    put(moved);
                    movePages(part, to - from);
                }
                if (keepsOld) {
                    map(part);
                }
            }
        }
        if (newLength > oldLength) {
            map(Mapping.anonymous(
                    to + oldLength,
                    to + newLength,
                    last.map(Mapping::protection).orElse(0)));
        }
    }

    /** What is one mapping here may be several in the kernel, which moves one at a time. */
    private void movePages(Mapping part, long distance) {
        for (long at = part.start(), length = part.length(); at < part.end(); ) {
            long result = tracee.call(Call.MREMAP, at, length, length, MOVE_TO_FIXED_ADDRESS, at + distance);
            if (!Kernel.isError(result)) {
                at += length;
                length = part.end() - at;
            } else if (length > Kernel.PAGE_BYTES) {
                length = Kernel.pageEnd(length / 2);
            } else {
                throw new Diverged(at, "this machine cannot move that memory: " + Errno.describe((int) -result));
            }
        }
    }

    /** Private pages become their file's again, or zero. Shared ones are emptied only if {@code zeroesShared}. */
    public void discard(long start, long end, boolean zeroesShared) {
        for (Mapping part : within(start, end)) {
            if (part.kind() != Kind.SHARED) {
                execute(part.start(), Call.MADVISE, part.start(), part.length(), MADV_DONTNEED);
            } else if (zeroesShared) {
                objects.clear(part.backing(), part.offset(), part.length());
            }
        }
    }

    /** As shmdt: unmaps what is left of the object that was attached at this address. */
    public void detach(long address) {
        List<Mapping> parts = mappings.tailMap(address).values().stream()
                .filter(part -> part.backing() != 0 && part.start() - part.offset() == address)
                .toList();
        parts.stream()
                .filter(part -> part.backing() == parts.get(0).backing())
                .forEach(part -> unmap(part.start(), part.end()));
    }

    /**
     * A stack grows without an event. So if the recording touched an address just below one without a fault, the stack must
     * have grown to it. False if the address is not below a stack.
     */
    public boolean growStackTo(long address, long stackPointer) {
        Map.Entry<Long, Mapping> entry = mappings.higherEntry(address);
        if (entry == null || address < LOWEST_FREE_ADDRESS || at(address).isPresent()) {
            return false;
        }
        Mapping above = entry.getValue();
        boolean isInUse = stackPointer >= address - LOWEST_FREE_ADDRESS && stackPointer <= above.end();
        boolean isStack =
                above.kind() == Kind.STACK || (above.kind() == Kind.ANONYMOUS && above.isWritable() && isInUse);
        if (!isStack || above.start() - address > LARGEST_STACK_STEP) {
            return false;
        }
        map(above.withBounds(Kernel.pageStart(address), above.start()));
        mappings.remove(above.start());
        put(above.withBounds(Kernel.pageStart(address), above.end()));
        return true;
    }

    public void write(long address, byte[] bytes) {
        write(address, bytes, 0, bytes.length);
    }

    /** Whatever the protection. */
    public void write(long address, byte[] bytes, int offset, int length) {
        long reached = address;
        for (Mapping part : within(address, address + length)) {
            int from = offset + (int) (part.start() - address);
            if (part.kind() == Kind.SHARED) {
                objects.write(part.backing(), part.offset(), bytes, from, (int) part.length());
            } else {
                tracee.memory().write(part.start(), bytes, from, (int) part.length());
            }
            reached = part.start() == reached ? part.end() : reached;
        }
        if (reached != address + length) {
            throw new Diverged(reached, "the recording wrote to memory that is not mapped in replay");
        }
    }

    /** Where a recorded private mapping's pages would not start out the same here, since they are of another origin. */
    public RangeSet ofOtherOrigin(Mapping recorded) {
        RangeSet.Builder other = new RangeSet.Builder();
        for (Mapping part : within(recorded.start(), recorded.end())) {
            boolean isSame = recorded.kind() == Kind.FILE
                    ? part.kind() == Kind.FILE
                            && part.backing() == recorded.backing()
                            && part.start() - part.offset() == recorded.start() - recorded.offset()
                    : part.kind() != Kind.FILE && part.kind() != Kind.SHARED;
            if (!isSame) {
                other.add(part.start(), part.end());
            }
        }
        return other.build();
    }

    /** Where files and shared objects may show anything but zeros. Pages that the process has to itself come on top. */
    public RangeSet backedData(long start, long end) {
        RangeSet data = RangeSet.EMPTY;
        for (Mapping part : within(start, end)) {
            RangeSet offsets = switch (part.kind()) {
                case SHARED -> objects.touched(part.backing(), part.offset(), part.length());
                case FILE -> files.data(part.backing(), part.offset(), part.length());
                default -> RangeSet.EMPTY;
            };
            data = data.union(offsets.shifted(part.start() - part.offset()));
        }
        return data;
    }

    /** The addresses that have exactly this protection. */
    public static RangeSet withProtection(Collection<Mapping> sorted, int protection) {
        RangeSet.Builder ranges = new RangeSet.Builder();
        sorted.stream()
                .filter(mapping -> mapping.protection() == protection)
                .forEach(mapping -> ranges.add(mapping.start(), mapping.end()));
        return ranges.build();
    }

    @Override
    public boolean isFree(long start, long end) {
        // Directly below a stack is not free: it may grow there.
        Map.Entry<Long, Mapping> above = mappings.ceilingEntry(end);
        return start >= LOWEST_FREE_ADDRESS
                && end < Decoder.ADDRESS_LIMIT - Kernel.PAGE_BYTES
                && (end <= Abi.AGENT_START || start >= Abi.AGENT_END)
                && within(start, end).isEmpty()
                && (above == null
                        || above.getValue().kind() != Kind.STACK
                        || above.getKey() - end > LARGEST_STACK_STEP / 4);
    }

    @Override
    public OptionalLong findNear(long address, long bytes) {
        for (Mapping mapping : mappings.headMap(address, true).descendingMap().values()) {
            if (address - mapping.start() < LARGEST_STACK_STEP && isFree(mapping.start() - bytes, mapping.start())) {
                return OptionalLong.of(mapping.start() - bytes);
            }
        }
        return mappings.tailMap(at(address).map(Mapping::start).orElse(address)).values().stream()
                .mapToLong(Mapping::end)
                .filter(start -> start - address < LARGEST_STACK_STEP && isFree(start, start + bytes))
                .findFirst();
    }
}
