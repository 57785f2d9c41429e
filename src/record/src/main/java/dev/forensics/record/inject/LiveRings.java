package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Describes the io_urings and AIO contexts of a stopped process as its agent would have, had it seen them set up.
 *
 * <p>The kernel does not say with which flags an io_uring was made. The lengths of its mappings show the size of its
 * entries, but only from 64 requests and 128 completions on. A smaller ring is known by the order of its requests, if
 * that is liburing's and lies where it does after entries of the usual size.
 */
public final class LiveRings {
    private static final long COMPLETIONS_OFFSET = 0x8000000;
    private static final long REQUESTS_OFFSET = 0x10000000;
    private static final int REQUEST_BYTES = 64;
    private static final int COMPLETION_BYTES = 16;
    private static final int FEWEST_REQUESTS = 64;
    private static final int FEWEST_COMPLETIONS = 128;
    private static final int FEWEST_IN_ORDER = 4;
    private static final int REQUEST_COUNT_OFFSET = 24;
    private static final int COMPLETION_COUNT_OFFSET = 28;
    private static final int AIO_SLOTS_OFFSET = 4;
    private static final int READ_WRITE = 3;

    private final int pid;
    private final ProcessMemory memory;
    private final RangeSet keptFromChildren;

    private LiveRings(int pid, ProcessMemory memory, RangeSet keptFromChildren) {
        this.pid = pid;
        this.memory = memory;
        this.keptFromChildren = keptFromChildren;
    }

    /** A {@code struct ring} for each, or none if one of them cannot be followed. */
    public static List<ByteBuffer> describe(
            int pid, List<Integer> descriptors, List<MapsEntry> maps, RangeSet keptFromChildren) {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            return new LiveRings(pid, memory, keptFromChildren)
                    .describeAll(descriptors, maps)
                    .orElse(List.of());
        }
    }

    /** Whether its parent, a sibling or a child maps one of its io_urings. Each would follow a head of its own. */
    public static boolean areSharedWithRelative(int pid) {
        Set<Long> own = uringsMappedBy(pid);
        return !own.isEmpty()
                && ProcessHandle.of(pid).stream()
                        .flatMap(self -> Stream.concat(
                                self.children(),
                                self.parent().stream()
                                        .flatMap(parent -> Stream.concat(Stream.of(parent), parent.children()))))
                        .filter(relative -> relative.pid() != pid)
                        .anyMatch(relative -> !Collections.disjoint(own, uringsMappedBy((int) relative.pid())));
    }

    private static Set<Long> uringsMappedBy(int pid) {
        return MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .filter(AsynchronousUse::isUring)
                .map(MapsEntry::inode)
                .collect(Collectors.toSet());
    }

    private Optional<List<ByteBuffer>> describeAll(List<Integer> descriptors, List<MapsEntry> maps) {
        Map<Long, Integer> descriptorOfInode = new HashMap<>();
        for (int descriptor : descriptors) {
            List<String> inode = ProcFiles.field(pid, "fdinfo/" + descriptor, "ino");
            if (inode.isEmpty() || !hasNoPollingThread(descriptor)) {
                return Optional.empty();
            }
            descriptorOfInode.putIfAbsent(Long.parseLong(inode.get(0)), descriptor);
        }
        Map<Long, List<MapsEntry>> urings =
                maps.stream().filter(AsynchronousUse::isUring).collect(Collectors.groupingBy(MapsEntry::inode));
        if (!urings.keySet().equals(descriptorOfInode.keySet())) {
            return Optional.empty();
        }
        List<Optional<ByteBuffer>> rings = new ArrayList<>();
        descriptorOfInode.forEach(
                (inode, descriptor) -> rings.add(describeUring(descriptor, urings.getOrDefault(inode, List.of()))));
        maps.stream().filter(AsynchronousUse::isAioContext).forEach(entry -> rings.add(describeContext(entry)));
        return rings.size() <= Abi.MAX_RINGS && rings.stream().allMatch(Optional::isPresent)
                ? Optional.of(rings.stream().flatMap(Optional::stream).toList())
                : Optional.empty();
    }

    private boolean hasNoPollingThread(int descriptor) {
        return ProcFiles.field(pid, "fdinfo/" + descriptor, "SqThread").equals(List.of("-1"));
    }

    private static boolean isUsual(MapsEntry entry) {
        return entry.shared() && entry.protection() == READ_WRITE && entry.length() <= Abi.MAX_RING_VIEW_BYTES;
    }

    /** What completed before now is in the first checkpoint. */
    private ByteBuffer begin(int kind, MapsEntry whole, int slots, int slotBytes) {
        return ProcessMemory.littleEndian(Abi.RING_SIZE)
                .putInt(Abi.RING_AT_KIND, kind)
                .putInt(Abi.RING_AT_SLOTS, slots)
                .putInt(Abi.RING_AT_SLOT_BYTES, slotBytes)
                .putInt(Abi.RING_AT_SEEN, memory.readInt(whole.start() + Abi.RING_TAIL * Integer.BYTES));
    }

    private void putView(ByteBuffer ring, MapsEntry entry) {
        int at = Abi.RING_AT_VIEW_LIST + (entry.offset() == 0 ? 0 : Abi.RING_VIEW_SIZE);
        ring.putLong(at + Abi.RING_VIEW_AT_ADDRESS, entry.start())
                .putInt(at + Abi.RING_VIEW_AT_BYTES, (int) entry.length())
                .putInt(at + Abi.RING_VIEW_AT_OFFSET, (int) entry.offset())
                .putInt(at + Abi.RING_VIEW_AT_IS_KEPT_FROM_CHILDREN, keptFromChildren.contains(entry.start()) ? 1 : 0);
    }

    private Optional<ByteBuffer> describeContext(MapsEntry entry) {
        int slots = memory.readInt(entry.start() + AIO_SLOTS_OFFSET);
        if (!isUsual(entry)
                || entry.offset() != 0
                || entry.length() != Abi.AIO_HEADER_BYTES + (long) slots * Abi.AIO_EVENT_BYTES) {
            return Optional.empty();
        }
        ByteBuffer ring = begin(Abi.RING_AIO, entry, slots, Abi.AIO_EVENT_BYTES);
        putView(ring, entry);
        return Optional.of(ring);
    }

    private boolean isPlainOrder(long address, int count) {
        ByteBuffer order = memory.readBuffer(address, count * Integer.BYTES);
        return count >= FEWEST_IN_ORDER
                && IntStream.range(0, count).allMatch(place -> order.getInt(place * Integer.BYTES) == place);
    }

    /** As {@code fstat} gives it. */
    private static long statusDevice(MapsEntry entry) {
        long minor = (int) entry.device();
        return (entry.device() >>> Integer.SIZE) << 8 | (minor & 0xff) | (minor & ~0xff) << 12;
    }

    private Optional<ByteBuffer> describeUring(int descriptor, List<MapsEntry> mappings) {
        List<MapsEntry> views = mappings.stream()
                .filter(entry -> entry.offset() == 0 || entry.offset() == COMPLETIONS_OFFSET)
                .sorted(Comparator.comparingLong(entry -> -entry.length()))
                .toList();
        List<MapsEntry> requests = mappings.stream()
                .filter(entry -> entry.offset() == REQUESTS_OFFSET)
                .toList();
        if (views.isEmpty()
                || views.stream().map(MapsEntry::offset).distinct().count() != views.size()
                || !views.stream().allMatch(LiveRings::isUsual)
                || requests.size() != 1) {
            return Optional.empty();
        }
        MapsEntry whole = views.get(0);
        int requestCount = memory.readInt(whole.start() + REQUEST_COUNT_OFFSET);
        int slots = memory.readInt(whole.start() + COMPLETION_COUNT_OFFSET);
        long orderOffset = Abi.URING_HEADER_BYTES + (long) slots * COMPLETION_BYTES;
        long orderBytes = (long) requestCount * Integer.BYTES;
        boolean isSmall = requestCount < FEWEST_REQUESTS || slots < FEWEST_COMPLETIONS;
        if (requests.get(0).length() != Kernel.pageEnd((long) requestCount * REQUEST_BYTES)
                || (isSmall && !isPlainOrder(whole.start() + orderOffset, requestCount))
                || (whole.length() != Kernel.pageEnd(orderOffset)
                        && whole.length() != Kernel.pageEnd(orderOffset + orderBytes))) {
            return Optional.empty();
        }
        boolean mayLackOrder = orderOffset + orderBytes > whole.length()
                || ByteBuffer.allocate((int) orderBytes)
                        .equals(memory.readBuffer(whole.start() + orderOffset, (int) orderBytes));
        ByteBuffer ring = begin(Abi.RING_URING, whole, slots, COMPLETION_BYTES)
                .putInt(Abi.RING_AT_DESCRIPTOR, descriptor)
                .putLong(Abi.RING_AT_DEVICE, statusDevice(whole))
                .putLong(Abi.RING_AT_INODE, whole.inode())
                .putLong(Abi.RING_AT_REQUESTS, requests.get(0).start())
                .putInt(Abi.RING_AT_REQUEST_COUNT, requestCount)
                .putInt(Abi.RING_AT_REQUEST_BYTES, REQUEST_BYTES)
                .putInt(Abi.RING_AT_READ_REQUESTS, memory.readInt(whole.start() + Abi.RING_SUBMIT_HEAD * Integer.BYTES))
                .putInt(Abi.RING_AT_ORDER_OFFSET, (int) orderOffset)
                .putInt(Abi.RING_AT_MAY_LACK_ORDER, mayLackOrder ? 1 : 0)
                .putInt(Abi.RING_AT_HAS_UNKNOWN_BUFFERS, 1);
        views.forEach(view -> putView(ring, view));
        return Optional.of(ring);
    }
}
