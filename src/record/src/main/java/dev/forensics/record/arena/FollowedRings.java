package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.RangeSet;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** The io_urings and AIO contexts that an agent follows (see rings.h), for a process whose threads are in the agent. */
public record FollowedRings(ProcessMemory memory) {
    private static final long RINGS = Abi.DATA_START + Abi.AGENT_DATA_AT_ASYNCHRONOUS;
    private static final int AIO_KEY_OFFSET = Long.BYTES;
    private static final int URING_FLAGS_OFFSET = 12;
    private static final int HAS_BUFFER = 1;

    private record Completion(long key, int flags) {}

    private record Loan(int kind, long key, long address, long bytes) {
        boolean isMemory() {
            return kind >= Abi.LOAN_DATA && kind <= Abi.LOAN_PROVIDED && address >= 0 && address + bytes >= 0;
        }
    }

    /** One entry of the agent's list. */
    private record Entry(int place, ByteBuffer fields) {
        int field(int offset) {
            return fields.getInt(offset);
        }

        long realOf(int view) {
            return fields.getLong(Abi.RING_AT_VIEW_LIST + view * Abi.RING_VIEW_SIZE + Abi.RING_VIEW_AT_REAL);
        }

        boolean lacksShadow(int view) {
            return bytesOf(view) != 0 && realOf(view) == 0;
        }

        int bytesOf(int view) {
            return field(Abi.RING_AT_VIEW_LIST + view * Abi.RING_VIEW_SIZE + Abi.RING_VIEW_AT_BYTES);
        }
    }

    /** Before the agent starts. Each is a {@code struct ring}. */
    public void adopt(List<ByteBuffer> rings) {
        for (int place = 0; place < rings.size(); place++) {
            memory.writeOrThrow(addressOf(place), rings.get(place).array());
        }
        memory.writeInt(RINGS + Abi.RINGS_AT_COUNT, rings.size());
    }

    private static long addressOf(int place) {
        return RINGS + Abi.RINGS_AT_LIST + (long) place * Abi.RING_SIZE;
    }

    public boolean exist() {
        return memory.readInt(RINGS + Abi.RINGS_AT_COUNT) != 0;
    }

    private List<Entry> entries() {
        return IntStream.range(0, Math.min(memory.readInt(RINGS + Abi.RINGS_AT_COUNT), Abi.MAX_RINGS))
                .mapToObj(place -> new Entry(place, memory.readBuffer(addressOf(place), Abi.RING_SIZE)))
                .filter(entry -> entry.field(Abi.RING_AT_KIND) != 0)
                .toList();
    }

    /** Where the agent has mapped the rings of which the program has shadows. The kernel chooses these addresses. */
    public Set<Long> ownMappings() {
        Set<Long> starts = new HashSet<>();
        for (Entry entry : entries()) {
            IntStream.range(0, Abi.MAX_RING_VIEWS).forEach(view -> starts.add(entry.realOf(view)));
        }
        starts.remove(0L);
        return starts;
    }

    private List<Loan> loansOf(Entry entry) {
        long ledger = Abi.RINGS_START + (long) entry.place * Abi.RING_AREA_BYTES;
        int limit = entry.field(Abi.RING_AT_HAS_LEDGER) == 0 ? 0 : memory.readInt(ledger + Abi.LEDGER_AT_LOAN_LIMIT);
        ByteBuffer all = memory.readBuffer(
                ledger + Abi.LEDGER_AT_LOANS, Math.max(0, Math.min(limit, Abi.MAX_LOANS)) * Abi.LOAN_SIZE);
        List<Loan> loans = new ArrayList<>();
        for (int at = 0; at < all.capacity(); at += Abi.LOAN_SIZE) {
            loans.add(new Loan(
                    all.getInt(at + Abi.LOAN_AT_KIND),
                    all.getLong(at + Abi.LOAN_AT_KEY),
                    all.getLong(at + Abi.LOAN_AT_ADDRESS),
                    Integer.toUnsignedLong(all.getInt(at + Abi.LOAN_AT_BYTES))));
        }
        return loans;
    }

    /** The bytes that the kernel may write at any time, and that the stream shows only once a request is complete. */
    public RangeSet lentBytes() {
        return bytesOf(any -> true);
    }

    /** Those of direct I/O. */
    public RangeSet bytesLentToDevices() {
        return bytesOf(loan -> loan.kind == Abi.LOAN_SECTORS);
    }

    private RangeSet bytesOf(Predicate<Loan> isWanted) {
        RangeSet.Builder lent = new RangeSet.Builder();
        entries().stream()
                .flatMap(entry -> loansOf(entry).stream())
                .filter(loan -> loan.isMemory() && isWanted.test(loan))
                .sorted(Comparator.comparingLong(Loan::address))
                .forEach(loan -> lent.add(loan.address, loan.address + loan.bytes));
        return lent.build().intersection(AgentMemory.PROGRAM_ADDRESSES);
    }

    /**
     * Whether the kernel may have changed more than the lent bytes since the last event: a ring that has yet to get its
     * shadow, or anything at all for a request or buffer that is older than the agent. Ask after reading the memory.
     */
    public boolean mayHaveUnknownChanges() {
        for (Entry entry : entries()) {
            if (IntStream.range(0, Abi.MAX_RING_VIEWS).anyMatch(entry::lacksShadow)) {
                return true;
            }
            List<Completion> completions = newCompletions(entry);
            if (!completions.isEmpty() && !areKnown(completions, loansOf(entry))) {
                return true;
            }
        }
        return false;
    }

    private static boolean areKnown(List<Completion> completions, List<Loan> loans) {
        Set<Long> requests = new HashSet<>();
        Set<Long> buffers = new HashSet<>();
        Map<Long, Long> groupOfRequest = new HashMap<>();
        for (Loan loan : loans) {
            if (loan.kind == Abi.LOAN_REQUEST) {
                requests.add(loan.key);
            } else if (loan.kind == Abi.LOAN_CHOICE) {
                groupOfRequest.put(loan.key, loan.address);
            } else if (loan.kind >= Abi.LOAN_PROVIDED) {
                buffers.add(loan.key);
            }
        }
        return completions.stream()
                .allMatch(one -> requests.contains(one.key)
                        && ((one.flags & HAS_BUFFER) == 0
                                || buffers.contains(groupOfRequest.getOrDefault(one.key, -1L) << Short.SIZE
                                        | one.flags >>> Short.SIZE)));
    }

    private List<Completion> newCompletions(Entry entry) {
        List<Completion> completions = new ArrayList<>();
        int view = entry.bytesOf(1) > entry.bytesOf(0) ? 1 : 0;
        long ring = entry.realOf(view);
        int slots = entry.field(Abi.RING_AT_SLOTS);
        if (ring == 0 || slots <= 0 || slots > Abi.MAX_RING_VIEW_BYTES || entry.field(Abi.RING_AT_IS_CLOSING) != 0) {
            return completions;
        }
        boolean isAio = entry.field(Abi.RING_AT_KIND) == Abi.RING_AIO;
        int seen = entry.field(Abi.RING_AT_SEEN);
        int count = memory.readInt(ring + Abi.RING_TAIL * Integer.BYTES) - seen;
        count = isAio ? Math.floorMod(count, slots) : Math.min(count, slots);
        long first = ring + (isAio ? Abi.AIO_HEADER_BYTES + AIO_KEY_OFFSET : Abi.URING_HEADER_BYTES);
        for (int i = 0; i < count; i++) {
            long slot = Integer.remainderUnsigned(seen + i, slots);
            ByteBuffer fields = memory.readBuffer(first + slot * entry.field(Abi.RING_AT_SLOT_BYTES), 2 * Long.BYTES);
            completions.add(new Completion(fields.getLong(0), isAio ? 0 : fields.getInt(URING_FLAGS_OFFSET)));
        }
        return completions;
    }
}
