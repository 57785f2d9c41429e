package dev.forensics.report.scene;

import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Position;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.debug.travel.Watchpoint;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.glibc.GlibcFiles;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.Operation;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The crashed process at one moment, in the terms that the questions about it need. */
public final class CrashScene implements AutoCloseable {
    private static final int LONGEST_TEXT = 300;
    private static final int MOST_STEPS_TO_CALLER = 8;

    /** Who is about to write: an instruction of the thread, one of its events, or something that was not recorded. */
    public record Writer(int tid, TravelStop.Cause cause, long event) {}

    private final Timeline timeline;
    private final Symbolizer symbols;
    private final EventOverview overview;
    private final RuntimeFrames frames;
    private final long deadlineNs;
    private long endNs;

    /** It takes over the symbolizer, and begins no search after the deadline. */
    public CrashScene(
            IncidentStreams recording,
            Manifest.ProcessInfo process,
            EventOverview overview,
            long deadlineNs,
            Symbolizer symbols,
            RuntimeFrames frames) {
        this.overview = overview;
        this.deadlineNs = deadlineNs;
        this.symbols = symbols;
        this.frames = frames;
        try {
            this.timeline = Timeline.open(recording.file(), process.pid());
        } catch (RuntimeException e) {
            symbols.close();
            throw e;
        }
        this.endNs = timeline.endNs();
        timeline.onProgress(() -> {
            if (!hasTime()) {
                timeline.interrupt();
            }
        });
    }

    public RuntimeFrames frames() {
        return frames;
    }

    public boolean hasTime() {
        return System.nanoTime() - deadlineNs < 0;
    }

    public Position position() {
        return timeline.position();
    }

    public void seek(Position position) {
        timeline.seek(position);
    }

    public void seekEnd() {
        timeline.seekEnd();
    }

    public void seekEvent(long event) {
        timeline.seekEvent(event);
    }

    /** From now on, links say how long before this they were. */
    public void seekCrash(EventOverview.Delivery crash) {
        timeline.seekEvent(crash.event());
        endNs = timeline.timeNs();
    }

    /** The number of the next event. */
    public long event() {
        return timeline.event();
    }

    public boolean stepBack(int tid) {
        return timeline.step(Direction.BACKWARD, tid) instanceof TravelStop.Stepped;
    }

    /** Lazy binding puts thousands of the loader's instructions between a first call and its function. */
    public boolean stepBackOverBinding(int tid) {
        if (!stepBack(tid)) {
            return false;
        }
        long pc = registers(tid).pc();
        boolean isBinding = operation(tid).isIndirectJump()
                && timeline.mappingAt(pc)
                        .filter(code -> GlibcFiles.isLoader(
                                code.name().substring(code.name().lastIndexOf('/') + 1)))
                        .isPresent();
        Optional<ValueLocation.InMemory> resolver = isBinding ? functionAround(pc) : Optional.empty();
        if (resolver.isPresent()
                && runTo(Direction.BACKWARD, Set.of(resolver.get().address()), tid)) {
            return IntStream.rangeClosed(0, CallingConvention.INSTRUCTIONS_OF_FIRST_STUB)
                    .allMatch(step -> stepBack(tid));
        }
        return true;
    }

    public void stepForward(int tid) {
        timeline.step(Direction.FORWARD, tid);
    }

    /** False if it ends anywhere but at one of the addresses. */
    public boolean runTo(Direction direction, Set<Long> addresses) {
        return !addresses.isEmpty()
                && timeline.run(direction, new Traps(addresses, List.of(), signal -> false))
                        instanceof TravelStop.Breakpoint;
    }

    public boolean runTo(Direction direction, Set<Long> addresses, int tid) {
        while (hasTime() && runTo(direction, addresses)) {
            if (currentTid() == tid) {
                return true;
            }
        }
        return false;
    }

    /** Goes back to the thread's last entry of one of these functions. */
    public boolean backToEntry(List<String> names, int tid) {
        return runTo(Direction.BACKWARD, functions(names), tid);
    }

    /** See {@link Timeline#skipCalls}. */
    public void skipCalls(Set<Long> entries, List<Long> arguments, long event) {
        timeline.skipCalls(entries, arguments, event, this::hasTime);
    }

    /** Goes to just before the last write. */
    public Optional<Writer> backToWrite(ValueLocation.InMemory place) {
        List<Watchpoint> watched = List.of(new Watchpoint(place.address(), place.size()));
        if (Watchpoint.fit(watched)
                && timeline.run(Direction.BACKWARD, new Traps(Set.of(), watched, signal -> false))
                        instanceof TravelStop.Watch watch) {
            return Optional.of(new Writer(currentTid(), watch.cause(), watch.event()));
        }
        return Optional.empty();
    }

    /** Whether the history begins where the process does, or where it executes its program. */
    public boolean startsWithProcess() {
        boolean startsAtExec = timeline.manifest().checkpoints().stream()
                .filter(checkpoint -> checkpoint.reason().equals("exec"))
                .anyMatch(checkpoint -> isJustBefore(checkpoint, timeline.firstEvent()));
        return startsAtExec || (timeline.manifest().fromStart() && timeline.firstEvent() == 1);
    }

    private boolean isJustBefore(Manifest.CheckpointInfo checkpoint, long event) {
        return checkpoint.processes().stream()
                .anyMatch(known -> known.serial() == timeline.process().serial() && known.events() + 1 == event);
    }

    public int currentTid() {
        return timeline.currentTid();
    }

    public List<ThreadImage> threads() {
        return timeline.threads();
    }

    public boolean hasThread(int tid) {
        return timeline.thread(tid).isPresent();
    }

    private ThreadImage thread(int tid) {
        return timeline.thread(tid)
                .orElseThrow(() -> new ForensicsException("thread " + tid + " does not exist at event " + event()));
    }

    public Registers registers(int tid) {
        return thread(tid).registers();
    }

    /** For a thread that stands at a function's entry. */
    public long argument(int tid, int index) {
        return CallingConvention.argument(registers(tid), index);
    }

    public Operation operation(int tid) {
        Registers registers = registers(tid);
        return new Operation(timeline.read(registers.pc(), Encodings.LONGEST_INSTRUCTION), registers);
    }

    /** The call that the thread is in, or that a signal has just cut short. */
    public Optional<Integer> pendingCall(ThreadImage thread) {
        long pc = thread.registers().pc();

        if (thread.atCall() || isSystemCallAt(pc)) {
            return Optional.of(thread.registers().callNumber());
        } else if (thread.registers().callResult() != -Errno.EINTR
                || !isSystemCallAt(pc - Encodings.SYSTEM_CALL_BYTES)) {
            return Optional.empty();
        }
        Position now = position();
        Optional<Integer> number =
                stepBack(thread.tid()) ? Optional.of(registers(thread.tid()).callNumber()) : Optional.empty();
        seek(now);
        return number;
    }

    private boolean isSystemCallAt(long pc) {
        return Encodings.isSystemCall(timeline.read(pc, Encodings.SYSTEM_CALL_BYTES), 0);
    }

    public byte[] read(ValueLocation.InMemory place) {
        return timeline.read(place.address(), place.size());
    }

    public long readLong(long address) {
        return timeline.readLong(address);
    }

    /** Up to its terminating zero, or its start if it is long. */
    public byte[] readText(long address) {
        byte[] bytes = timeline.read(address, LONGEST_TEXT);
        return Arrays.copyOf(bytes, (int)
                IntStream.range(0, bytes.length).takeWhile(at -> bytes[at] != 0).count());
    }

    public String readQuoted(long address) {
        byte[] text = readText(address);
        return Quoting.quote(text, text.length == LONGEST_TEXT);
    }

    public Optional<String> demangleType(String mangled) {
        return symbols.demangleType(mangled);
    }

    public long value(int tid, ValueLocation place) {
        if (place instanceof ValueLocation.InRegister register) {
            ThreadImage thread = thread(tid);
            return register.valueIn(thread.registers(), thread.vectors());
        }
        return place.cut(readLong(((ValueLocation.InMemory) place).address()));
    }

    public boolean isMapped(long address) {
        return timeline.mappingAt(address)
                .filter(mapping -> mapping.protection() != 0)
                .isPresent();
    }

    /** Whether the address lies in the read-only part of the program or of a library. */
    public boolean isConstant(long address) {
        return timeline.mappingAt(address)
                .filter(mapping -> mapping.kind() == Mapping.Kind.FILE && !mapping.isWritable())
                .filter(data -> timeline.mappings().stream()
                        .anyMatch(code -> code.kind() == Mapping.Kind.FILE
                                && code.backing() == data.backing()
                                && code.isExecutable()))
                .isPresent();
    }

    public boolean isExecutable(long address) {
        return timeline.mappingAt(address).filter(Mapping::isExecutable).isPresent();
    }

    /** A thread's own data lies above its stack, in the same mapping. */
    public boolean isOnStack(int tid, long address) {
        long pointer = registers(tid).stackPointer();
        long threadData = registers(tid).threadPointer();
        return address >= pointer - CallingConvention.RED_ZONE_BYTES
                && (threadData < pointer || address < threadData)
                && timeline.mappingAt(pointer)
                        .filter(mapping -> address < mapping.end())
                        .isPresent();
    }

    private Symbolizer symbols() {
        symbols.use(timeline.mappings());
        return symbols;
    }

    public Set<Long> functions(List<String> names) {
        return symbols().functions(names);
    }

    public Optional<ValueLocation.InMemory> functionAround(long pc) {
        return symbols().functionAround(pc);
    }

    /** Why stacks have only their innermost frame, if so. */
    public Optional<String> missingUnwinder() {
        return symbols.missingUnwinder();
    }

    public List<StackFrame> stack(int tid) {
        Set<Long> stackPointers = new HashSet<>(Set.of(registers(tid).stackPointer()));
        long event = event();
        overview.signals().stream()
                .filter(delivery -> delivery.tid() == tid && delivery.event() < event)
                .sorted(Comparator.comparingLong(EventOverview.Delivery::event).reversed())
                .limit(2)
                .forEach(delivery ->
                        stackPointers.add(delivery.signal().registers().stackPointer()));
        return symbols().stack(thread(tid), timeline.mappings(), stackPointers, timeline::read);
    }

    /** With its name, if a checkpoint is so recent that no call can have changed it. */
    public String descriptor(int number) {
        boolean isCurrent =
                timeline.manifest().checkpoints().stream().anyMatch(checkpoint -> isJustBefore(checkpoint, event()));
        String name = isCurrent ? timeline.descriptors().get(number) : null;
        return number + (name == null ? "" : "<" + name + ">");
    }

    /** An address, with the variable that it lies in. */
    public String describe(long address) {
        return Quoting.hex(address)
                + symbols().variableAt(address).map(name -> " <" + name + ">").orElse("");
    }

    /** For what the thread is about to do. */
    public TrailLink link(String kind, String text, int tid, @Nullable String instruction) {
        return link(kind, text, tid, instruction, Math.min(event(), timeline.lastEvent()));
    }

    public TrailLink link(String kind, String text, int tid, @Nullable String instruction, long event) {
        List<StackFrame> stack = stack(tid);
        long timeNs = timeline.timeNs();
        double secondsBefore = Math.round(Math.max(0, endNs - timeNs) / 1e3) / 1e6;
        return new TrailLink(
                kind,
                text,
                tid,
                event,
                Math.max(0, timeNs - timeline.manifest().startNs()),
                secondsBefore,
                instruction,
                frames.ofProgram(stack).orElse(null),
                stack,
                null);
    }

    /** For the call of the function at whose entry the thread stands. It steps back, since a tail call leaves no frame. */
    public TrailLink linkOfCall(String kind, String text, int tid) {
        TrailLink link = link(kind, text, tid, null);
        for (int step = 0; step < MOST_STEPS_TO_CALLER && stepBackOverBinding(tid); step++) {
            TrailLink earlier = link(kind, text, tid, null);
            StackFrame top = earlier.stack().isEmpty() ? null : earlier.stack().get(0);
            if (top != null && !frames.isInLibrary(top) && !top.inLinkageStub()) {
                return earlier;
            }
        }
        return link;
    }

    @Override
    public void close() {
        try (symbols) {
            timeline.close();
        }
    }
}
