package dev.forensics.trace.manifest;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.Decoder;
import dev.forensics.x86.cpu.CpuFeature;
import dev.forensics.x86.cpu.HostCpu;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What an incident holds, for people and for finding one's way in it. Times are on the recording machine's monotonic
 * clock; {@link Host#wallClockOffsetNs} turns them into times of day.
 *
 * @param fromStart false if the window begins in mid-run
 * @param stretches in the order of their starts, and within the window
 * @param container null unless the daemon selected the service as a container
 */
public record Manifest(
        String service,
        Trigger trigger,
        Host host,
        long startNs,
        long endNs,
        boolean fromStart,
        List<ProcessInfo> processes,
        List<CheckpointInfo> checkpoints,
        List<Gap> gaps,
        List<Warning> warnings,
        @JsonSetter(nulls = Nulls.AS_EMPTY) List<Stretch> stretches,
        @Nullable ContainerIdentity container) {
    public Manifest {
        if (stretches.isEmpty()) {
            stretches = Stretches.implied(checkpoints, processes, gaps, endNs);
        }
    }

    /**
     * Why the incident was sealed.
     *
     * @param kind signal, exit, output, snapshot or lost
     * @param process the serial of the process that caused it, or zero
     */
    public record Trigger(
            String kind, long process, @Nullable OutputMatch output) {
        public static final String OUTPUT = "output";
        public static final Trigger SNAPSHOT = new Trigger("snapshot", 0);

        /** The recorder was gone before it could seal. */
        public static final Trigger LOST = new Trigger("lost", 0);

        public Trigger(String kind, long process) {
            this(kind, process, null);
        }
    }

    /** {@code cpuFeatures} are those that the program was shown, and so may have used. */
    public record Host(
            String name,
            String kernel,
            String cpuVendor,
            List<String> cpuFeatures,
            List<Integer> xsaveOffsets,
            long wallClockOffsetNs) {

        public boolean has(CpuFeature feature) {
            return cpuFeatures.contains(feature.label());
        }

        /** Those of the {@code cpuFeatures} that this machine lacks. */
        public List<String> featuresMissingHere() {
            List<String> here =
                    HostCpu.get().features().stream().map(CpuFeature::label).toList();
            return cpuFeatures.stream()
                    .filter(feature -> !here.contains(feature))
                    .toList();
        }
    }

    /** The executable, its build id and the command are those of its last exec. Pids are as the process saw them. */
    public record ProcessInfo(
            long serial,
            int pid,
            int parentPid,
            String executable,
            @JsonSetter(nulls = Nulls.SET) @Nullable String buildId,
            List<String> command,
            long startNs,
            @Nullable End end) {
        public ProcessInfo ended(End how) {
            return new ProcessInfo(serial, pid, parentPid, executable, buildId, command, startNs, how);
        }
    }

    /**
     * What a runtime wrote about an exception or a panic.
     *
     * @param type such as KeyError or panic. Empty if it cannot be told.
     * @param message its first line, or the start of that
     * @param text the last few thousand characters of the standard error
     */
    public record Printed(String type, String message, String text) {
        public String headline() {
            return message.isEmpty() ? type : type + ": " + message;
        }

        /** Ends are logged, and a log must not quote the program. */
        @Override
        public String toString() {
            return "a traceback";
        }
    }

    /**
     * How a process ended.
     *
     * @param kind exit, signal, or unrecorded if the process ran on without the agent
     * @param code the exit code or the signal's number
     * @param pc zero if it is not known, as after SIGKILL
     * @param isObserved whether it ended in an observed stretch
     * @param site where it went wrong, innermost first: places in its traceback, or files and offsets. Null if unknown.
     * @param askedToStop whether it exited soon after it had handled SIGTERM
     * @param printed the last traceback on its standard error, if it failed and there was one
     */
    public record End(
            String kind,
            int code,
            int tid,
            long pc,
            long timeNs,
            boolean inGap,
            @JsonProperty("observed") boolean isObserved,
            @JsonSetter(nulls = Nulls.SET) @Nullable List<String> site,
            boolean askedToStop,
            @JsonSetter(nulls = Nulls.SET) @Nullable Printed printed) {
        public static final String EXIT = "exit";
        public static final String SIGNAL = "signal";
        public static final String UNRECORDED = "unrecorded";

        public End(String kind, int code, int tid, long pc, long timeNs, boolean inGap) {
            this(kind, code, tid, pc, timeNs, inGap, false, null, false, null);
        }

        public End asInGap() {
            return new End(kind, code, tid, pc, timeNs, true, false, site, askedToStop, printed);
        }

        public boolean wasKilled() {
            return kind.equals(SIGNAL) && code == Signals.SIGKILL;
        }

        /** Whether the stream leads up to it. */
        @JsonIgnore
        public boolean isExact() {
            return !inGap && !isObserved;
        }
    }

    /**
     * People name a checkpoint by its place in the list, counting from one.
     *
     * @param reason exec, attach, fork, periodic, resumed, shared-memory, unknown-call or final
     * @param observed whether an observed stretch goes on from it, so that it can be looked at and not be run
     * @param blurNs zero if its memory is that of one instant. Otherwise only the registers and the stacks are, and other
     *     pages were read up to this long before or after.
     * @param missingThreads how many of its group's threads had not stopped in time, and are left out
     */
    public record CheckpointInfo(
            long id,
            long stream,
            long timeNs,
            String reason,
            long pauseNs,
            List<Position> processes,
            boolean observed,
            long blurNs,
            int missingThreads) {
        public Optional<String> describeMissingThreads() {
            return missingThreads <= 0
                    ? Optional.empty()
                    : Optional.of("the checkpoint leaves out "
                            + (missingThreads == 1 ? "1 thread" : missingThreads + " threads")
                            + " that had not stopped in time");
        }
    }

    /**
     * A time in which one group was recorded in one way.
     *
     * @param mode exact or observed
     * @param pids of all that were members in that time
     * @param reason of the checkpoint or the fork that began an exact one, or why it was observed
     * @param endNs zero only in the note of one that is still open
     * @param lostEvents observed ones that were overwritten before the recorder could take them
     */
    public record Stretch(
            long stream, String mode, List<Integer> pids, String reason, long startNs, long endNs, long lostEvents) {
        public static final String EXACT = "exact";
        public static final String OBSERVED = "observed";

        @JsonIgnore
        public boolean isExact() {
            return mode.equals(EXACT);
        }

        public Stretch during(long fromNs, long untilNs) {
            return new Stretch(stream, mode, pids, reason, fromNs, untilNs, lostEvents);
        }
    }

    /** How many events a process had had. */
    public record Position(long serial, int pid, long events) {}

    /** {@code endNs} is zero if the recording never resumed. */
    public record Gap(long stream, List<Integer> pids, String cause, long startNs, long endNs) {}

    /** {@code file} is the mapped file that it is about, or empty. */
    public record Warning(String text, String file) {}

    public byte[] encode() {
        return ManifestJson.encode(this);
    }

    public static Manifest decode(byte[] json) {
        Manifest manifest = ManifestJson.decode(json, Manifest.class, "manifest");
        if (manifest.host == null || manifest.trigger == null) {
            throw Decoder.damaged("manifest");
        }
        List<Integer> offsets = manifest.host.xsaveOffsets;
        if (offsets.size() < Byte.SIZE || offsets.stream().anyMatch(offset -> offset < 0 || offset > 4096)) {
            throw Decoder.damaged("manifest");
        }
        return manifest;
    }

    public Optional<ProcessInfo> process(long serial) {
        return processes.stream().filter(process -> process.serial == serial).findFirst();
    }

    /** The last process that had this pid. */
    public ProcessInfo processWithPid(int pid) {
        return processes.stream()
                .filter(process -> process.pid == pid)
                .reduce((earlier, later) -> later)
                .orElseThrow(() -> noProcess(pid));
    }

    /** As {@code --pid} chooses: zero means the {@link #mainProcess}. */
    public ProcessInfo chosenProcess(int pid) {
        return pid == 0 ? mainProcess().orElseThrow(() -> noProcess(pid)) : processWithPid(pid);
    }

    private static ForensicsException noProcess(int pid) {
        return new ForensicsException("the incident has no process " + pid + "; 'forensics info' lists them");
    }

    /** The process that crashed, else the oldest that still ran, else the oldest. The window may span a restart. */
    public Optional<ProcessInfo> mainProcess() {
        return process(trigger.process)
                .or(() -> processes.stream()
                        .min(Comparator.comparing((ProcessInfo process) -> process.end != null)
                                .thenComparingLong(ProcessInfo::serial)));
    }
}
