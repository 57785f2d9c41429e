package dev.forensics.report.scene;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Register;
import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Position;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.debug.travel.Watchpoint;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.Investigation;
import dev.forensics.report.trail.Trail;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import dev.forensics.x86.dataflow.Operation;
import dev.forensics.x86.dataflow.ValueLocation;
import java.nio.charset.StandardCharsets;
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
    /** The first entry of a procedure linkage table has a push and a jump, and no name. */
    private static final int STEPS_OF_FIRST_STUB = 2;

    private static final int RED_ZONE = 128;
    private static final byte[] SYSCALL = {0x0f, 0x05};

    /** Who is about to write: an instruction of the thread, one of its events, or something that was not recorded. */
    public record Writer(int tid, TravelStop.Cause cause, long event) {}

    private final Timeline timeline;
    private final Symbolizer symbols;
    private final EventOverview overview;
    private final long deadlineNs;
    private long endNs;

    public CrashScene(
            IncidentStreams recording,
            Manifest.ProcessInfo process,
            EventOverview overview,
            Investigation.Options options) {
        this.overview = overview;
        this.deadlineNs = System.nanoTime() + options.timeLimit().toNanos();
        this.symbols = new Symbolizer(recording.file(), options.scratch(), options.debugDirectories());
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
        boolean isBinding = operation(tid).instruction.getFlowControl() == FlowControl.INDIRECT_BRANCH
                && timeline.mappingAt(pc)
                        .filter(code -> code.name().contains("/ld-linux"))
                        .isPresent();
        Optional<ValueLocation.InMemory> resolver = isBinding ? functionAround(pc) : Optional.empty();
        if (resolver.isPresent()
                && runTo(Direction.BACKWARD, Set.of(resolver.get().address()), tid)) {
            return IntStream.rangeClosed(0, STEPS_OF_FIRST_STUB).allMatch(step -> stepBack(tid));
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

    /** Why a search backwards has found nothing. */
    public Trail.End endAtStart() {
        if (!hasTime()) {
            return Trail.End.LIMIT;
        }
        boolean startsAtExec = timeline.manifest().checkpoints().stream()
                .filter(checkpoint -> checkpoint.reason().equals("exec"))
                .anyMatch(checkpoint -> isJustBefore(checkpoint, timeline.firstEvent()));
        return startsAtExec || (timeline.manifest().fromStart() && timeline.firstEvent() == 1)
                ? Trail.End.NEVER_WRITTEN
                : Trail.End.WINDOW;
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

    public Operation operation(int tid) {
        Registers registers = registers(tid);
        return new Operation(timeline.read(registers.pc(), Operation.LONGEST), registers);
    }

    /** The call that the thread is in, or that a signal has just cut short. */
    public Optional<Integer> pendingCall(ThreadImage thread) {
        long pc = thread.registers().pc();
        long result = thread.registers().get(Registers.RAX);
        if (thread.atCall() || Arrays.equals(timeline.read(pc, SYSCALL.length), SYSCALL)) {
            return Optional.of((int) result);
        } else if (result != -Errno.EINTR
                || !Arrays.equals(timeline.read(pc - SYSCALL.length, SYSCALL.length), SYSCALL)) {
            return Optional.empty();
        }
        Position now = position();
        Optional<Integer> number = stepBack(thread.tid())
                ? Optional.of((int) registers(thread.tid()).get(Registers.RAX))
                : Optional.empty();
        seek(now);
        return number;
    }

    public byte[] read(ValueLocation.InMemory place) {
        return timeline.read(place.address(), place.size());
    }

    public long readLong(long address) {
        return timeline.readLong(address);
    }

    private byte[] readText(long address) {
        byte[] bytes = timeline.read(address, LONGEST_TEXT);
        return Arrays.copyOf(bytes, (int)
                IntStream.range(0, bytes.length).takeWhile(at -> bytes[at] != 0).count());
    }

    public String readQuoted(long address) {
        byte[] text = readText(address);
        return Quoting.quote(text, text.length == LONGEST_TEXT);
    }

    /** Of a std::type_info. A star marks a type that is local to its file. */
    public String typeName(long typeInfo) {
        String mangled =
                new String(readText(readLong(typeInfo + Long.BYTES)), StandardCharsets.UTF_8).replaceFirst("^\\*", "");
        return symbols.demangleType(mangled).orElse(mangled);
    }

    public long value(int tid, ValueLocation place) {
        long word;
        if (place instanceof ValueLocation.InMemory memory) {
            word = readLong(memory.address());
        } else {
            ValueLocation.InRegister in = (ValueLocation.InRegister) place;
            if (Register.isGPR(in.register())) {
                word = registers(tid).get(in.register() - Register.RAX) >>> (Byte.SIZE * in.offset());
            } else if (Register.isZMM(in.register())) {
                int at = VectorState.VECTORS_AT
                        + (in.register() - Register.ZMM0) * VectorState.VECTOR_BYTES
                        + in.offset();
                word = ProcessMemory.littleEndian(Long.BYTES)
                        .put(thread(tid).vectors().toBytes(), at, Math.min(Long.BYTES, VectorState.BYTES - at))
                        .getLong(0);
            } else {
                word = 0;
            }
        }
        return place.size() >= Long.BYTES ? word : word & ((1L << (Byte.SIZE * place.size())) - 1);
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
        long pointer = registers(tid).get(Registers.RSP);
        long threadData = registers(tid).get(Registers.FS_BASE);
        return address >= pointer - RED_ZONE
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
        Set<Long> stackPointers = new HashSet<>(Set.of(registers(tid).get(Registers.RSP)));
        long event = event();
        overview.signals().stream()
                .filter(delivery -> delivery.tid() == tid && delivery.event() < event)
                .sorted(Comparator.comparingLong(EventOverview.Delivery::event).reversed())
                .limit(2)
                .forEach(delivery ->
                        stackPointers.add(delivery.signal().registers().get(Registers.RSP)));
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
                StackFrame.ofProgram(stack).orElse(null),
                stack,
                null);
    }

    /** For the call of the function at whose entry the thread stands. It steps back, since a tail call leaves no frame. */
    public TrailLink linkOfCall(String kind, String text, int tid) {
        TrailLink link = link(kind, text, tid, null);
        for (int step = 0; step < MOST_STEPS_TO_CALLER && stepBackOverBinding(tid); step++) {
            TrailLink earlier = link(kind, text, tid, null);
            StackFrame top = earlier.stack().isEmpty() ? null : earlier.stack().get(0);
            if (top != null && !top.inRuntimeLibrary() && !StackFrame.anyCalls(List.of(top), StackFrame.STUB)) {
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
