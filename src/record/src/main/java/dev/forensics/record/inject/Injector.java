package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.seccomp.Filter;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.Arena;
import dev.forensics.record.arena.InspectedCode;
import dev.forensics.record.code.CodePatcher;
import dev.forensics.record.code.FreeGaps;
import dev.forensics.record.filter.FilterStore;
import dev.forensics.record.image.BootMapping;
import dev.forensics.record.image.ObservedSettings;
import dev.forensics.record.sandbox.SeccompCheck;
import dev.forensics.record.sandbox.SeccompCheck.Findings;
import dev.forensics.record.sandbox.SeccompCheck.Permits;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.ptrace.StoppedTracee;
import dev.forensics.x86.ptrace.Tracee;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Maps the agent into a stopped process and sends its threads there.
 *
 * <p>The recorder may die between any two steps. The stub (boot.S) puts its thread back by itself, and a thread that
 * arrives in the agent before the last write here does the same.
 */
public final class Injector {
    private static final long ALL_SIGNALS = -1;

    private final Descriptor image;
    private final Arena arena;
    private final SeccompCheck seccomp = new SeccompCheck();

    /** A thread in a ptrace stop, with the registers that it is to go on with. */
    public record StoppedThread(StoppedTracee tracee, Registers registers, Tracee.Rseq rseq, long gsBase) {
        public StoppedThread(StoppedTracee tracee, Registers registers, Tracee.Rseq rseq) {
            this(tracee, registers, rseq, 0);
        }
    }

    /** The agent's view of its process. {@code streams} identifies stdout and stderr as in private.h, and
     * {@code filters} are those that the agent before an exec knew.
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record Assignment(
            int slot, byte[] streams, boolean checkpointAtExit, Treatment treatment, List<Filter> filters) {}

    /** How it is recorded. {@code onlyObserved} says why it will never be exact, if so. The mappings that
     * {@code willBeRewritten} get room for trampolines from the start.
     */
    public record Treatment(
            Optional<ObserveReason> onlyObserved, boolean mayTrackWrites, Predicate<MapsEntry> willBeRewritten) {
        public static final Treatment USUAL = new Treatment(Optional.empty(), true, mapping -> false);

        public Treatment rewriting(Predicate<MapsEntry> mappings) {
            return new Treatment(onlyObserved, mayTrackWrites, mappings);
        }
    }

    public Injector(Descriptor image, Arena arena) {
        this.image = image;
        this.arena = arena;
    }

    /** The threads stay stopped. After a failure they go on as if nothing had happened, once detached. */
    public void inject(PidHandle process, ProcessMemory memory, List<StoppedThread> threads, Assignment assignment) {
        Permits permits = new Permits(assignment.treatment.mayTrackWrites, true, true, true);
        FilterStore filters = new FilterStore();
        List<Integer> latestFilters = new ArrayList<>();
        for (StoppedThread thread : threads) {
            Findings findings = seccomp.examine(thread.tracee, thread.rseq.address() != 0, assignment.filters);
            permits = permits.and(findings.permits());
            latestFilters.add(filters.add(findings.filters()));
        }
        List<MapsEntry> maps = memory.maps();
        Optional<MapsEntry> vdso = maps.stream().filter(MapsEntry::isVdso).findFirst();
        // A thread may still be in an earlier agent's trampolines, so they stay, and the rest of their space is used.
        List<Long> areas = new ArrayList<>(new AgentMemory(memory).trampolineAreas());
        areas.subList(0, Math.max(0, areas.size() - Abi.MAX_TRAMPOLINE_AREAS / 2))
                .clear();
        List<Long> trampolines = new FreeGaps(maps)
                .findAreasNear(maps.stream()
                        .filter(entry -> entry.isVdso()
                                ? !new CodePatcher(memory, memory::write).hasRoomForVdso(entry)
                                : assignment.treatment.willBeRewritten.test(entry))
                        .sorted(Comparator.comparing(entry -> !entry.isVdso()))
                        .map(MapsEntry::start)
                        .toList());
        areas.addAll(trampolines);
        BootStub stub = new BootStub(memory, maps, threads.get(0), !permits.opensSockets());
        try (stub) {
            stub.run(() -> handOverFiles(process, memory, threads.size(), trampolines));
            sendToAgent(memory, threads.get(0), 0, stub.signalMask());
            stub.keepThread();
        }
        for (int index = 1; index < threads.size(); index++) {
            sendToAgent(
                    memory, threads.get(index), index, threads.get(index).tracee.signalMask());
        }
        filters.write(memory, latestFilters);
        AgentMemory agent = new AgentMemory(memory);
        agent.setLocal(Abi.LOCAL_AT_SLOT, assignment.slot);
        agent.setLocal(Abi.LOCAL_AT_THREAD_LIMIT, threads.size());
        agent.setLocal(Abi.LOCAL_AT_LIVE_THREADS, threads.size());
        agent.setLocal(Abi.LOCAL_AT_CHECKPOINT_AT_EXIT, assignment.checkpointAtExit ? 1 : 0);
        memory.write(AgentMemory.LOCAL + Abi.LOCAL_AT_STREAMS, assignment.streams);
        for (int index = 0; index < areas.size(); index++) {
            memory.writeLong(
                    AgentMemory.LOCAL + Abi.LOCAL_AT_TRAMPOLINE_AREAS + (long) index * Long.BYTES, areas.get(index));
        }
        Optional<ObserveReason> onlyObserved = assignment.treatment.onlyObserved;
        onlyObserved.ifPresent(reason -> ObservedSettings.apply(memory, reason));
        vdso.ifPresent(entry -> {
            if (onlyObserved.isPresent()) {
                ObservedSettings.shareVdso(memory, entry);
            } else {
                memory.writeLong(AgentMemory.LOCAL + Abi.LOCAL_AT_NATIVE_VDSO, entry.start());
                agent.setLocal(Abi.LOCAL_AT_NATIVE_VDSO_BYTES, (int) entry.length());
            }
        });
        if (!permits.replacesSocketCalls()) {
            memory.writeInt(Abi.DATA_START + Abi.AGENT_DATA_AT_SETTINGS + Abi.SETTINGS_AT_KEEPS_SOCKET_CALLS, 1);
        }
        if (!permits.tracksWrites()) {
            memory.writeInt(Abi.DATA_START + Abi.AGENT_DATA_AT_SETTINGS + Abi.SETTINGS_AT_TRACKS_WRITES, 0);
        }
        if (!permits.inspectsCode()) {
            new InspectedCode(memory).forbid();
        }
        agent.setLocal(Abi.LOCAL_AT_MAY_START, 1);
    }

    private void handOverFiles(PidHandle process, ProcessMemory memory, int threadCount, List<Long> trampolines) {
        ByteBuffer page = ProcessMemory.littleEndian(Kernel.PAGE_BYTES);
        page.putLong(Abi.BOOT_MESSAGE + 32, Abi.BOOT_PAGE + Abi.BOOT_CONTROL).putLong(Abi.BOOT_MESSAGE + 40, 24);
        LongBuffer mappings = page.putLong(Abi.BOOT_DESCRIPTORS, -1)
                .position(Abi.BOOT_MAPPINGS)
                .asLongBuffer();
        BootMapping.all(threadCount, arena.size(), trampolines).forEach(mapping -> mapping.write(mappings));
        memory.write(
                Abi.BOOT_PAGE + Abi.BOOT_MESSAGE, page.array(), Abi.BOOT_MESSAGE, page.capacity() - Abi.BOOT_MESSAGE);
        try (Descriptor socket = Descriptor.require(
                process.borrow(memory.readInt(Abi.BOOT_PAGE + Abi.BOOT_SOCKETS)),
                "use pidfd_getfd (in a container, add CAP_SYS_PTRACE)")) {
            socket.send(image, arena.file());
        }
    }

    /** Signals stay blocked until the agent takes them: a handler of the program might never return to the entry. */
    private static void sendToAgent(ProcessMemory memory, StoppedThread thread, int index, long signalMask) {
        long block = Abi.THREADS_START + (long) index * Abi.THREAD_BLOCK_BYTES;
        ByteBuffer header = ProcessMemory.littleEndian(Abi.THREAD_AT_INDEX + Integer.BYTES);
        thread.registers.write(header);
        header.putInt(Abi.THREAD_AT_OCCUPIED, 1)
                .putInt(Abi.THREAD_AT_INDEX, index)
                .putLong(Abi.THREAD_AT_RSEQ_ADDRESS, thread.rseq.address())
                .putInt(Abi.THREAD_AT_RSEQ_BYTES, thread.rseq.length())
                .putInt(Abi.THREAD_AT_RSEQ_SIGNATURE, thread.rseq.signature());
        memory.write(block, header.array());
        if (thread.gsBase != 0) {
            memory.writeLong(block + Abi.THREAD_AT_PROGRAM_GS, thread.gsBase);
            new AgentMemory(memory).setLocal(Abi.LOCAL_AT_HAS_PROGRAM_GS, 1);
        }
        thread.tracee.setRegisters(
                thread.registers.copy().setPc(Abi.THREAD_ENTRY).setCallArgument(4, signalMask), block);
        thread.tracee.setSignalMask(ALL_SIGNALS);
    }
}
