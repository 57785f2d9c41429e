package dev.forensics.record.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.FollowedRings;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.arena.ProcessSlot;
import dev.forensics.record.change.MappingChanges;
import dev.forensics.record.group.CheckpointReason;
import dev.forensics.record.group.GroupState;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.image.AgentImage;
import dev.forensics.record.inject.AddressLimits;
import dev.forensics.record.inject.AsynchronousUse;
import dev.forensics.record.inject.Injector;
import dev.forensics.record.inject.Injector.Assignment;
import dev.forensics.record.inject.Injector.StoppedThread;
import dev.forensics.record.inject.Injector.Treatment;
import dev.forensics.record.inject.LiveRings;
import dev.forensics.record.inject.Obstacles;
import dev.forensics.record.inject.RestartableSequences;
import dev.forensics.record.inject.StoppedProcess;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.memory.Smaps;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;

/** Takes a process into the recording, in a group that begins with a checkpoint. */
public final class Admission implements AutoCloseable {
    private static final Logger LOG = Log.of(Admission.class);
    private final RecordedService service;
    private final Descriptor image;
    private final Injector injector;

    private record Injected(ProcessSlot slot, PidHandle handle, ProcessMemory memory) {}

    public Admission(RecordedService service) {
        this.service = service;
        this.image = AgentImage.create(service.options);
        this.injector = new Injector(image, service.arena);
    }

    public void attach(int pid) {
        attach(pid, any -> true);
    }

    /** {@code isAllowed} is asked again once the process is stopped, and so cannot change any more. */
    public RecordedProcess attach(int pid, IntPredicate isAllowed) {
        requireAllowed(pid, isAllowed);
        Obstacles.requireNone(pid);
        EarlierAgent.requireNone(pid);
        RangeSet forkAdvice = Smaps.withForkAdvice(pid);
        Set<FileKey> shared = MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                // An earlier recording has left its arena in all of the service's processes.
                .filter(entry -> AgentMemory.PROGRAM_ADDRESSES.contains(entry.start()))
                .filter(MappingChanges::isSharedObject)
                .map(FileKey::of)
                .collect(Collectors.toSet());
        RestartableSequences sequences = RestartableSequences.findIn(pid, service.files);
        AsynchronousUse asynchronous = AsynchronousUse.of(pid);
        boolean mayFollowRings = service.options.allowsAsynchronousIo() && !LiveRings.areSharedWithRelative(pid);
        ProcessOrigin origin = ProcessOrigin.ofRoot(service, pid);
        RecordedGroup group = groupForAttach(shared);
        Injected injected;
        try (StoppedProcess stopped = new StoppedProcess(pid)) {
            requireAllowed(pid, isAllowed);
            AsynchronousUse use = asynchronous.completed(pid, stopped.maps());
            List<ByteBuffer> rings = use.hasRings() && mayFollowRings
                    ? LiveRings.describe(pid, use.urings(), stopped.maps(), forkAdvice)
                    : List.of();
            Treatment treatment = treatment(use, !rings.isEmpty(), sequences.areUsedBy(stopped.threads()));
            long lockedBefore = ProcFiles.statusBytes(pid, "VmLck");
            injected = inject(pid, stopped.threads(), origin, group, treatment);
            if (treatment.onlyObserved().isEmpty()) {
                new FollowedRings(injected.memory).adopt(rings);
            }
            injected.slot.setSharesMemory(!shared.isEmpty());
            AgentMemory agent = new AgentMemory(injected.memory);
            agent.setLocal(Abi.LOCAL_AT_USES_FORK_ADVICE, forkAdvice.isEmpty() ? 0 : 1);
            agent.setLocal(Abi.LOCAL_AT_LOCKS_FUTURE, ProcFiles.statusBytes(pid, "VmLck") > lockedBefore ? 1 : 0);
        }
        group.sharedAtAttach.addAll(shared);
        return enrol(pid, injected, origin, group);
    }

    /** A process that relies on what exactness would take from it keeps that, and is observed. */
    private Treatment treatment(AsynchronousUse asynchronous, boolean followsRings, boolean usesSequences) {
        Optional<ObserveReason> onlyObserved = Optional.empty();
        if (service.options.mode() == RecordingMode.OBSERVE) {
            onlyObserved = Optional.of(ObserveReason.CONFIGURED);
        } else if (asynchronous.hasUserfaultfd() || (asynchronous.hasRings() && !followsRings)) {
            onlyObserved = Optional.of(ObserveReason.ASYNCHRONOUS_IO);
        } else if (usesSequences) {
            onlyObserved = Optional.of(ObserveReason.UNSUPPORTED);
        }
        return new Treatment(onlyObserved, !asynchronous.defeatsWriteTracking(), mapping -> false);
    }

    /**
     * The process runs free while its memory is copied and its code scanned. Those that share memory go into one
     * group from the start, since a write by one that is not recorded yet could not be replayed.
     */
    private RecordedGroup groupForAttach(Set<FileKey> shared) {
        for (RecordedGroup group : service.groups.values()) {
            if (group.life.isAttaching()
                    && !group.life.isCheckpointing()
                    && !Collections.disjoint(group.sharedAtAttach, shared)) {
                return group;
            }
        }
        RecordedGroup group = newGroup(new GroupState.Attaching(System.nanoTime()), CheckpointReason.ATTACH);
        group.slot.letRunFree();
        return group;
    }

    /** If it stays empty, the reaper frees it. */
    private RecordedGroup newGroup(GroupState first, CheckpointReason reason) {
        GroupSlot slot = service.arena.claimGroup().orElseThrow(Admission::noRoom);
        RecordedGroup group = service.addGroup(slot, service.journal.segment(), first);
        group.requireCheckpoint(reason);
        return group;
    }

    private static ForensicsException noRoom() {
        return new ForensicsException("the service has more processes than can be recorded at once.");
    }

    private static void requireAllowed(int pid, IntPredicate isAllowed) {
        if (!isAllowed.test(pid)) {
            throw new ForensicsException("it has other privileges than the process that started it.");
        }
    }

    /** For a thread at the first instruction of a new program, which waits for its checkpoint. */
    void admitAfterExec(int pid, StoppedThread thread, ProcessOrigin origin) {
        RecordedGroup group = newGroup(new GroupState.Starting(), CheckpointReason.EXEC);
        Treatment treatment = treatment(AsynchronousUse.NONE, false, false)
                .rewriting(service.files.planOf(ProcFiles.link(pid, "exe"))::mayHaveRoutesIn);
        enrol(pid, inject(pid, List.of(thread), origin, group, treatment), origin, group);
    }

    private Injected inject(
            int pid, List<StoppedThread> threads, ProcessOrigin origin, RecordedGroup group, Treatment treatment) {
        ProcessSlot slot = service.arena.claimProcess().orElseThrow(Admission::noRoom);
        AddressLimits limits = new AddressLimits(pid, origin.limits());
        PidHandle handle = null;
        ProcessMemory memory = null;
        try {
            handle = PidHandle.open(pid);
            memory = ProcessMemory.open(pid);
            limits.raise();
            slot.open(origin.serial(), origin.events(), group.slot);
            injector.inject(
                    handle,
                    memory,
                    threads,
                    new Assignment(
                            slot.index(), origin.streams(), origin.checkpointAtExit(), treatment, origin.filters()));
            new AgentMemory(memory).setLimits(limits.encode());
            return new Injected(slot, handle, memory);
        } catch (ForensicsException e) {
            LOG.debug("cannot inject into process {} with {} threads: {}", pid, threads.size(), e.getMessage());
            limits.undo();
            slot.free();
            Optional.ofNullable(handle).ifPresent(PidHandle::close);
            Optional.ofNullable(memory).ifPresent(ProcessMemory::close);
            throw e;
        }
    }

    private RecordedProcess enrol(int pid, Injected injected, ProcessOrigin origin, RecordedGroup group) {
        ProcessInfo info = RecordedProcess.describe(pid, origin.serial(), origin.parentPid(), origin.startNs());
        RecordedProcess process =
                new RecordedProcess(pid, injected.handle, injected.memory, injected.slot, group, info, service.journal);
        service.add(process);
        return process;
    }

    @Override
    public void close() {
        image.close();
    }
}
