package dev.forensics.report.scene;

import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.ForeignTurn;
import dev.forensics.debug.travel.Position;
import dev.forensics.debug.travel.ProgramState;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.debug.travel.Watchpoint;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.glibc.GlibcFiles;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.process.ProcessViews;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.CallerFrame;
import dev.forensics.x86.dataflow.Operation;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The crashed process, or one that its trail leads into, at one moment, in the terms that the questions about it need. */
public final class CrashScene implements AutoCloseable {
    /** Who is about to write: an instruction of the thread, one of its events, or something that was not recorded. */
    public record Writer(int tid, TravelStop.Cause cause, long event) {}

    /** The registers that a thread had some time before the checkpoint whose memory stands in for that moment. */
    private record Assumption(Position position, int tid, Registers registers) {}

    private final IncidentStreams recording;
    private final Timeline timeline;
    private final Symbolizer symbols;
    private final EventOverview overview;
    private final RuntimeFrames frames;
    private final long deadlineNs;
    private final SceneCheckpoints checkpoints;
    private final TrailLinks links;
    private final ProcessViews views;
    private @Nullable Assumption assumed;
    /** The start of an exact stretch at which a move backwards has ended. */
    private @Nullable Position edge;

    /** It begins no search after the deadline. */
    public CrashScene(
            IncidentStreams recording,
            Manifest.ProcessInfo process,
            EventOverview overview,
            long deadlineNs,
            Symbolizer symbols,
            RuntimeFrames frames) {
        this.recording = recording;
        this.overview = overview;
        this.deadlineNs = deadlineNs;
        this.symbols = symbols;
        this.frames = frames;
        this.views = new ProcessViews(symbols);
        this.timeline = Timeline.open(recording, process);
        this.checkpoints = new SceneCheckpoints(timeline, overview);
        this.links = new TrailLinks(this, timeline);
        timeline.onProgress(() -> {
            if (!hasTime()) {
                timeline.interrupt();
            }
        });
    }

    /** With the same deadline, and links that count back from the same crash. */
    CrashScene ofOther(Manifest.ProcessInfo process) {
        CrashScene other = new CrashScene(
                recording, process, new EventOverview(recording, process.serial()), deadlineNs, symbols, frames);
        other.links.countBackFrom(links.endNs());
        return other;
    }

    public RuntimeFrames frames() {
        return frames;
    }

    public SceneCheckpoints checkpoints() {
        return checkpoints;
    }

    public SceneMemory memory() {
        return new SceneMemory(timeline);
    }

    public TrailLinks links() {
        return links;
    }

    public IncidentStreams recording() {
        return recording;
    }

    /** For what goes forwards. A search backwards uses the scene's own moves, which stop at observed time. */
    public Timeline timeline() {
        return timeline;
    }

    public long serial() {
        return timeline.process().serial();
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

    /**
     * From now on, links say how long before this they were. An observed signal has only its registers, and takes its
     * memory from the next checkpoint. False if there is none.
     */
    public boolean seekCrash(EventOverview.Delivery crash) {
        if (!crash.isObserved()) {
            timeline.seekEvent(crash.event());
            links.countBackFrom(timeNs());
            return true;
        }
        links.countBackFrom(crash.timeNs());
        Optional<Manifest.CheckpointInfo> next = timeline.checkpoints().stream()
                .filter(checkpoint -> sinceStart(checkpoint.timeNs()) >= crash.timeNs())
                .findFirst();
        next.ifPresent(timeline::seekCheckpoint);
        if (next.isEmpty() || !hasThread(crash.tid())) {
            return false;
        }
        assume(crash.tid(), crash.signal().registers());
        return true;
    }

    /** At this moment the thread has these registers from now on, and cannot be moved. */
    public void assume(int tid, Registers registers) {
        assumed = new Assumption(position(), tid, registers);
    }

    /** Whether this is a moment that can be looked at, and from which nothing can be replayed. */
    public boolean isObserved() {
        return timeline.observedCheckpoint().isPresent() || (assumed != null && assumed.position.equals(position()));
    }

    /** Whether a move backwards has ended here because what came before was only observed. */
    public boolean isAtStartOfExact() {
        return edge != null && edge.equals(position());
    }

    /** From the start of the window. */
    public long timeNs() {
        return sinceStart(timeline.timeNs());
    }

    public long sinceStart(long timeNs) {
        return Math.max(0, timeNs - timeline.manifest().startNs());
    }

    /** No search jumps over observed time, since it would not see what happened there. */
    private TravelStop move(Supplier<TravelStop> journey) {
        if (isObserved()) {
            return new TravelStop.EndOfHistory();
        }
        Position origin = position();
        TravelStop stop = journey.get();
        if (stop instanceof TravelStop.Landed) {
            seek(origin);
        }
        if (stop instanceof TravelStop.Landed || stop instanceof TravelStop.EndOfExact) {
            edge = position();
        }
        return stop;
    }

    /** The number of the next event. */
    public long event() {
        return timeline.event();
    }

    public boolean stepBack(int tid) {
        return move(() -> timeline.step(Direction.BACKWARD, tid)) instanceof TravelStop.Stepped;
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
                && move(() -> timeline.run(direction, new Traps(addresses, List.of(), signal -> false)))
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
                && move(() -> timeline.run(Direction.BACKWARD, new Traps(Set.of(), watched, signal -> false)))
                        instanceof TravelStop.Watch watch) {
            return Optional.of(new Writer(currentTid(), watch.cause(), watch.event()));
        }
        return Optional.empty();
    }

    Optional<ForeignTurn> foreignTurn(long address) {
        return timeline.foreignTurn(address);
    }

    /** Goes to the end of a turn of this process, and returns the place through which it last wrote that memory. */
    Optional<ValueLocation.InMemory> seekAfter(ForeignTurn turn, int size) {
        if (!timeline.seekAfter(turn)) {
            return Optional.empty();
        }
        long address = turn.addresses().get(0);
        List<Watchpoint> views = turn.addresses().stream()
                .map(view -> new Watchpoint(view, size))
                .toList();
        if (views.size() > 1 && Watchpoint.fit(views)) {
            Position end = position();
            if (move(() -> timeline.run(Direction.BACKWARD, new Traps(Set.of(), views, signal -> false)))
                    instanceof TravelStop.Watch watch) {
                address = watch.address();
            }
            seek(end);
        }
        return Optional.of(new ValueLocation.InMemory(address, size));
    }

    public int currentTid() {
        return timeline.currentTid();
    }

    public List<ThreadImage> threads() {
        return timeline.threads().stream().map(this::asAssumed).toList();
    }

    private ThreadImage asAssumed(ThreadImage thread) {
        return assumed != null && assumed.tid == thread.tid() && assumed.position.equals(position())
                ? withRegisters(thread, assumed.registers)
                : thread;
    }

    static ThreadImage withRegisters(ThreadImage thread, Registers registers) {
        return new ThreadImage(thread.tid(), thread.name(), false, registers, thread.vectors());
    }

    /** It holds until the scene moves. */
    public ProcessView view() {
        return views.of(new ProgramState() {
            @Override
            public List<ThreadImage> threads() {
                return CrashScene.this.threads();
            }

            @Override
            public Optional<ThreadImage> thread(int tid) {
                return timeline.thread(tid).map(CrashScene.this::asAssumed);
            }

            @Override
            public byte[] read(long address, int length) {
                return timeline.read(address, length);
            }

            @Override
            public List<Mapping> mappings() {
                return timeline.mappings();
            }
        });
    }

    public boolean hasThread(int tid) {
        return timeline.thread(tid).isPresent();
    }

    public ThreadImage thread(int tid) {
        return timeline.thread(tid)
                .map(this::asAssumed)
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
        return operation(registers(tid));
    }

    Operation operation(Registers registers) {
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

    public long value(int tid, ValueLocation place) {
        if (place instanceof ValueLocation.InRegister register) {
            ThreadImage thread = thread(tid);
            return register.valueIn(thread.registers(), thread.vectors());
        }
        return place.cut(readLong(((ValueLocation.InMemory) place).address()));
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
        return stack(thread(tid));
    }

    List<StackFrame> stack(ThreadImage thread) {
        Set<Long> stackPointers = new HashSet<>(Set.of(thread.registers().stackPointer()));
        long event = event();
        long timeNs = timeNs();
        List<EventOverview.Delivery> earlier = overview.signals().stream()
                .filter(delivery -> delivery.tid() == thread.tid()
                        && (delivery.isObserved() ? delivery.timeNs() <= timeNs : delivery.event() < event))
                .toList();
        earlier.subList(Math.max(0, earlier.size() - 2), earlier.size())
                .forEach(delivery ->
                        stackPointers.add(delivery.signal().registers().stackPointer()));
        return symbols().stack(thread, timeline.mappings(), stackPointers, timeline::read);
    }

    public List<CallerFrame> callers(int tid) {
        return symbols().callers(thread(tid), timeline.mappings(), timeline::read);
    }

    public Optional<Long> addressOf(String variable) {
        return symbols().addressOf(variable);
    }

    /** With its name, if a checkpoint is so recent that no call can have changed it. */
    public String descriptor(int number) {
        boolean isCurrent = isObserved() || checkpoints.haveOneJustBefore(event());
        String name = isCurrent ? timeline.descriptors().get(number) : null;
        return number + (name == null ? "" : "<" + name + ">");
    }

    /** An address, with the variable that it lies in. */
    public String describe(long address) {
        return Quoting.hex(address)
                + symbols().variableAt(address).map(name -> " <" + name + ">").orElse("");
    }

    @Override
    public void close() {
        timeline.close();
    }
}
