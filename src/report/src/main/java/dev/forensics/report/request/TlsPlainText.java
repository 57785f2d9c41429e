package dev.forensics.report.request;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.linux.elf.ElfSymbol;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Takes a connection's plain text from a replay, where OpenSSL hands it to the program and gets it from there. The
 * connection's {@code SSL} object is the one from which its thread first gets data after the last read of the socket. That
 * also holds where the program reads the socket itself, as Node does.
 */
final class TlsPlainText {
    private static final int LONGEST_READ = 1 << 20;
    private static final int START_OF_WRITE = 200;
    private static final int ANSWERS_PASSED = 2;

    private record Function(boolean isWrite, boolean hasCountApart) {}

    /** A read that has yet to return. */
    private record Pending(Function function, Registers entry, long returnAddress) {}

    /** {@code event} is the next one after it. */
    private record Text(long session, int tid, long event, boolean isSent, String start, long length) {}

    private final Inspection inspection;
    private final Timeline timeline;
    private final long deadlineNs;
    private final Map<Long, Function> entries = new HashMap<>();
    private final Map<Integer, Pending> pending = new HashMap<>();
    private final List<Text> texts = new ArrayList<>();

    TlsPlainText(Inspection inspection, long deadlineNs) {
        this.inspection = inspection;
        this.timeline = inspection.timeline();
        this.deadlineNs = deadlineNs;
    }

    /** For a connection's last calls, up to an event. Empty if they were observed, or OpenSSL was not used. */
    List<Transfer> of(List<DecodedEvent> calls, long untilEvent) {
        List<DecodedEvent> reads = lastReads(calls);
        if (reads.isEmpty()) {
            return List.of();
        }
        timeline.onProgress(() -> {
            if (System.nanoTime() - deadlineNs > 0) {
                timeline.interrupt();
            }
        });
        timeline.seekEvent(reads.get(0).event());
        findEntries(inspection.view());
        if (isInRead(inspection.currentThread())) {
            backToEntry(reads.get(0).tid());
        }
        for (boolean isAtTrap = !entries.isEmpty();
                isAtTrap && timeline.event() <= untilEvent;
                isAtTrap = runToTrap()) {
            note(inspection.currentThread());
        }
        return textOfConnection(reads);
    }

    /** A request may be interrupted by what the server sends, such as its session tickets. */
    private static List<DecodedEvent> lastReads(List<DecodedEvent> calls) {
        List<DecodedEvent> reads = new ArrayList<>();
        int answers = 0;
        for (int index = calls.size() - 1;
                index >= 0 && !calls.get(index).observed() && answers < ANSWERS_PASSED;
                index--) {
            if (ConnectionCalls.isInput(calls.get(index))) {
                reads.add(0, calls.get(index));
                answers += index > 0 && !ConnectionCalls.isInput(calls.get(index - 1)) ? 1 : 0;
            }
        }
        return reads;
    }

    private void findEntries(ProcessView view) {
        for (String name : List.of("SSL_read", "SSL_read_ex", "SSL_write", "SSL_write_ex")) {
            view.functions(name)
                    .forEach(pc -> entries.put(pc, new Function(name.contains("write"), name.endsWith("_ex"))));
        }
    }

    private boolean isInRead(ThreadImage thread) {
        ProcessView view = inspection.view();
        return view.unwind(thread).frames().stream()
                .flatMap(frame ->
                        view
                                .moduleAt(frame.instruction())
                                .flatMap(module -> module.symbolAt(frame.instruction()))
                                .stream())
                .map(ElfSymbol::address)
                .anyMatch(entries::containsKey);
    }

    private void backToEntry(int tid) {
        boolean isAtEntry = run(Direction.BACKWARD, entries.keySet());
        while (isAtEntry && timeline.currentTid() != tid) {
            isAtEntry = run(Direction.BACKWARD, entries.keySet());
        }
    }

    private boolean runToTrap() {
        Set<Long> traps = new HashSet<>(entries.keySet());
        pending.values().forEach(read -> traps.add(read.returnAddress));
        return run(Direction.FORWARD, traps);
    }

    private boolean run(Direction direction, Set<Long> traps) {
        return System.nanoTime() - deadlineNs < 0
                && timeline.run(direction, new Traps(traps, List.of(), signal -> false))
                        instanceof TravelStop.Breakpoint;
    }

    private void note(ThreadImage thread) {
        Registers registers = thread.registers();
        Function entered = entries.get(registers.pc());
        Pending read = pending.get(thread.tid());
        if (entered != null && entered.isWrite) {
            int length = (int) CallingConvention.argument(registers, 2);
            add(thread.tid(), registers, true, length);
        } else if (entered != null) {
            long returnAddress = timeline.readLong(CallingConvention.returnAddressAt(registers));
            pending.put(thread.tid(), new Pending(entered, registers, returnAddress));
        } else if (read != null && read.returnAddress == registers.pc()) {
            pending.remove(thread.tid());
            int result = (int) CallingConvention.result(registers);
            boolean isCounted = read.function.hasCountApart && result > 0;
            add(
                    thread.tid(),
                    read.entry,
                    false,
                    isCounted ? timeline.readLong(CallingConvention.argument(read.entry, 3)) : result);
        }
    }

    private void add(int tid, Registers entry, boolean isSent, long length) {
        if (length > 0) {
            byte[] start = timeline.read(CallingConvention.argument(entry, 1), (int)
                    Math.min(length, isSent ? START_OF_WRITE : LONGEST_READ));
            texts.add(new Text(
                    CallingConvention.argument(entry, 0),
                    tid,
                    timeline.event(),
                    isSent,
                    new String(start, StandardCharsets.ISO_8859_1),
                    length));
        }
    }

    private List<Transfer> textOfConnection(List<DecodedEvent> reads) {
        // The last reads may have brought only a part of a record, or the peer's goodbye.
        for (int index = reads.size() - 1; index >= 0; index--) {
            DecodedEvent read = reads.get(index);
            Text own = texts.stream()
                    .filter(text -> !text.isSent && text.tid == read.tid() && text.event > read.event())
                    .findFirst()
                    .orElse(null);
            if (own != null) {
                return texts.stream()
                        .filter(text -> text.session == own.session)
                        .map(text -> new Transfer(lastBefore(text.event, reads), text.isSent, text.start, text.length))
                        .toList();
            }
        }
        return List.of();
    }

    private static DecodedEvent lastBefore(long event, List<DecodedEvent> reads) {
        return Stream.concat(reads.stream().limit(1), reads.stream().filter(read -> read.event() < event))
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }
}
