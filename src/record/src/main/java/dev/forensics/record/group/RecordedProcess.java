package dev.forensics.record.group;

import dev.forensics.agent.Abi;
import dev.forensics.linux.elf.BuildNotes;
import dev.forensics.linux.proc.Credentials;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.linux.sys.CpuClock;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.EventBuffer;
import dev.forensics.record.arena.FollowedRings;
import dev.forensics.record.arena.Gate;
import dev.forensics.record.arena.GuardedViews;
import dev.forensics.record.arena.InspectedCode;
import dev.forensics.record.arena.Mailbox;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.arena.ProcessSlot;
import dev.forensics.record.image.ObservedSettings;
import dev.forensics.record.memory.PrivatePages;
import dev.forensics.record.probe.ProbedCode;
import dev.forensics.record.ring.Journal;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One address space with the agent in it. An exec ends it, and begins another with the same serial. */
public final class RecordedProcess implements AutoCloseable {
    private static final int LONGEST_COMMAND_WORDS = 64;
    private static final int LONGEST_WORD = 256;
    private static final long LONGEST_STOP_NS = 10_000_000_000L;
    private static final long LONGEST_REWRITE_HOLD_NS = 5_000_000_000L;

    public final int pid;
    public final ProcessSlot slot;
    public final PidHandle handle;
    public final ProcessMemory memory;
    public final AgentMemory agent;
    public final Mailbox mailbox;
    public final Gate gate;
    public final GuardedViews views;
    public final FollowedRings rings;
    public final PrivatePages pages;
    public final ProbedCode probedCode;
    public final long eventsAtStart;
    public final Optional<Credentials> credentials;
    /** Why it can never be exact, if it was injected so. */
    public final Optional<ObserveReason> onlyObserved;

    public final List<Long> auxiliaryVector;
    /** Socket names by the link in /proc/PID/fd, which holds the socket's inode. */
    public final Map<String, String> socketNames = new HashMap<>();

    public RecordedGroup group;
    public ProcessInfo info;
    /** Null until the agent has asked for one. */
    @Nullable
    public EventBuffer buffer;
    /** A request that is answered by the group's next checkpoint. */
    @Nullable
    public Request parkedRequest;

    public long parkedSinceNs;
    /** For bringing it to rest in order to rewrite a call. */
    public final Backoff rewrites = new Backoff(2, LONGEST_REWRITE_HOLD_NS, System.nanoTime());

    public @Nullable PageSample sample;
    /** Why it goes on without the agent, once that has been decided. */
    @Nullable
    public String leavesBecause;

    /** Until its new group's next checkpoint, its buffer holds slices of the old one. */
    boolean isJoining;

    /** Found while it waited to end. */
    @Nullable
    public List<String> crashSite;

    public Manifest.@Nullable Printed printed;

    /** As {@link #maps} last found them. */
    public List<MapsEntry> probeMappings = List.of();

    public boolean isIntroduced;
    public boolean hasLeaveOrder;
    boolean isEndReported;

    /** How its group was being recorded when it began to end. */
    public @Nullable GroupState stateAtEnd;

    /** As far as they have been counted. */
    long lostEvents;

    /** Its count of events at the last look for {@link OutsideChanges}. */
    long clearedEvents;

    /** Since {@link Contention} last looked. */
    long observedEvents;

    private long cpuTimeNs;

    /** Whether its code may hold instructions that are not yet trapped. */
    public boolean needsPatching = true;

    public boolean hasSharedMappings;
    public int poorPlaces;
    public long agentMissingSinceNs;

    public RecordedProcess(
            int pid,
            PidHandle handle,
            ProcessMemory memory,
            ProcessSlot slot,
            RecordedGroup group,
            ProcessInfo info,
            Journal journal) {
        this.pid = pid;
        this.handle = handle;
        this.memory = memory;
        this.slot = slot;
        this.group = group;
        this.info = info;
        this.agent = new AgentMemory(memory);
        this.mailbox = new Mailbox(memory, slot);
        this.gate = new Gate(agent);
        this.views = new GuardedViews(memory);
        this.rings = new FollowedRings(memory);
        this.pages = new PrivatePages(pid, handle, memory, journal);
        this.probedCode = new ProbedCode(pid, memory);
        memory.editPagesWith(probedCode::hideProbes);
        this.eventsAtStart = slot.events();
        this.clearedEvents = eventsAtStart;
        this.lostEvents = slot.lostEvents();
        this.onlyObserved = ObservedSettings.reasonOf(memory);
        this.credentials = Credentials.of(pid);
        this.auxiliaryVector = ProcFiles.auxiliaryVector(pid);
    }

    public static ProcessInfo describe(int pid, long serial, int parentPid, long startNs) {
        List<String> command = ProcFiles.commandLine(pid).stream()
                .limit(LONGEST_COMMAND_WORDS)
                .map(word -> word.substring(0, Math.min(word.length(), LONGEST_WORD)))
                .toList();
        return new ProcessInfo(
                serial,
                ProcFiles.statusNumber(pid, "NSpid"),
                parentPid,
                ProcFiles.link(pid, "exe"),
                buildIdOf(pid),
                command,
                startNs,
                null);
    }

    private static @Nullable String buildIdOf(int pid) {
        byte[] start = new byte[BuildNotes.START_BYTES];
        Descriptor.open("/proc/" + pid + "/exe", Descriptor.READ_ONLY).ifPresent(file -> {
            try (file) {
                file.read(0, start, 0, start.length);
            }
        });
        return BuildNotes.buildId(start).orElse(null);
    }

    /** Whether its threads may still run as part of the group. */
    public boolean isActive() {
        return !slot.hasLoggedEnd() && slot.state() != Abi.PROCESS_ENDED && !hasLeaveOrder;
    }

    /** Its threads then stop for good. */
    public boolean awaitsFinalCheckpoint() {
        return parkedRequest != null && parkedRequest.kind() == Abi.REQUEST_FINAL_CHECKPOINT;
    }

    /** Until it is gone, the kernel may write to memory that it shares, as to a robust lock, with no event to show it. */
    boolean isEndingObserved() {
        return slot.endKind() != Abi.END_NONE && !slot.hasExactEnd();
    }

    /** What it has used since the last call. */
    long takeCpuTimeNs() {
        long beforeNs = cpuTimeNs;
        cpuTimeNs = Math.max(beforeNs, CpuClock.ofProcess(pid).nowNs());
        return cpuTimeNs - beforeNs;
    }

    public boolean hasCrashedInGap() {
        return stateAtEnd instanceof GroupState.InGap;
    }

    /** Its end, with what is known of how it was recorded. */
    public End end(String kind, int code, int tid, long pc, long timeNs) {
        GroupState state = stateAtEnd == null ? group.life.state() : stateAtEnd;
        boolean isInGap = state instanceof GroupState.InGap;
        boolean isExact = state instanceof GroupState.Exact && (slot.endKind() == Abi.END_NONE || slot.hasExactEnd());
        long sinceStopNs = slot.endAfterStopNs();
        boolean wasAskedToStop = kind.equals(End.EXIT) && sinceStopNs > 0 && sinceStopNs < LONGEST_STOP_NS;
        return new End(kind, code, tid, pc, timeNs, isInGap, !isInGap && !isExact, crashSite, wasAskedToStop, printed);
    }

    /** It then introduces itself again, and gets whichever of a tracker and a buffer it lacks. */
    public void askForTracker() {
        agent.setLocal(Abi.LOCAL_AT_WANTS_TRACKER, 1);
    }

    /** What it holds must have been drained. */
    public void closeBuffer() {
        if (buffer != null) {
            group.slices.forget(buffer);
            buffer.close();
            buffer = null;
        }
    }

    public boolean isStopped() {
        return TaskStat.of(pid).filter(TaskStat::isStopped).isPresent();
    }

    /** The program's mappings, without the agent's, its guard and the kernel's probes. */
    public List<MapsEntry> maps() {
        List<MapsEntry> all = GuardedViews.hideGuard(new InspectedCode(memory).hideIn(memory::maps), views.read());
        probeMappings = all.stream().filter(MapsEntry::isForProbes).toList();
        Set<Long> ownRings = rings.ownMappings();
        return all.stream()
                .filter(entry -> AgentMemory.PROGRAM_ADDRESSES.contains(entry.start()) && !entry.isForProbes())
                .filter(entry -> !ownRings.contains(entry.start()))
                .toList();
    }

    public RangeSet withoutProbeMappings(RangeSet ranges) {
        return probeMappings.stream()
                .map(entry -> RangeSet.of(entry.start(), entry.end()))
                .reduce(ranges, RangeSet::minus);
    }

    public RangeSet collectWrites() {
        return pages.collect(slot::events);
    }

    /** What it has written through its shared mappings since the last call. */
    public RangeSet collectSharedWrites() {
        RangeSet.Builder shared = new RangeSet.Builder();
        if (hasSharedMappings) {
            maps().stream()
                    .filter(entry -> entry.shared() && entry.isWritable())
                    .forEach(entry -> shared.add(entry.start(), entry.end()));
        }
        return pages.tracker().collectShared(shared.build());
    }

    public void setSharesMemory(boolean shares) {
        hasSharedMappings = shares;
        slot.setSharesMemory(shares);
    }

    @Override
    public void close() {
        closeBuffer();
        pages.close();
        memory.close();
        handle.close();
    }
}
