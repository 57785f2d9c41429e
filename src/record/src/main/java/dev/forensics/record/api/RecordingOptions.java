package dev.forensics.record.api;

import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.x86.cpu.CpuFeature;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How one service is recorded. The defaults are the daemon's, but for the mode. */
public final class RecordingOptions {
    /** A rewrite costs about as much as this many traps. */
    private static final int USUAL_TRAPS_BEFORE_REWRITE = 100;

    private static final double USUAL_TOKEN_WAIT_BUDGET = 0.25;

    private @Nullable Duration window = Duration.ofSeconds(60);
    private Duration checkpointInterval = Duration.ofSeconds(10);
    private long maxRingBytes = 2L << 30;
    private long maxBaseBytes = 16L << 30;
    private long arenaBytes = 64L << 20;
    private int cpuLevel = CpuFeature.NEWEST_LEVEL;
    private Duration stallLimit = Duration.ofMillis(50);
    private RecordingMode mode = RecordingMode.EXACT;
    private double tokenWaitBudget = USUAL_TOKEN_WAIT_BUDGET;
    private @Nullable Duration quietCheckpointInterval;
    private boolean waitsForRecorder;
    private int trapsBeforeRewrite = USUAL_TRAPS_BEFORE_REWRITE;
    private boolean tracksWrites = true;
    private boolean usesCpuidFaulting = true;
    private boolean trapsGeneratedCode = true;
    private boolean allowsAsynchronousIo = true;
    private boolean watchesOutput;
    private @Nullable Long chaosSeed;
    private @Nullable ContainerIdentity container;

    /** Null keeps everything. */
    public RecordingOptions window(@Nullable Duration value) {
        window = value;
        return this;
    }

    public Optional<Duration> window() {
        return Optional.ofNullable(window);
    }

    public RecordingOptions checkpointInterval(Duration value) {
        checkpointInterval = value;
        return this;
    }

    public Duration checkpointInterval() {
        return checkpointInterval;
    }

    /** Lets a service with few events cost less: it gets checkpoints this far apart, and is looked at less often. */
    public RecordingOptions quietCheckpointInterval(@Nullable Duration value) {
        quietCheckpointInterval = value;
        return this;
    }

    public Optional<Duration> quietCheckpointInterval() {
        return Optional.ofNullable(quietCheckpointInterval);
    }

    public RecordingOptions maxRingBytes(long value) {
        maxRingBytes = value;
        return this;
    }

    public long maxRingBytes() {
        return maxRingBytes;
    }

    public RecordingOptions maxBaseBytes(long value) {
        maxBaseBytes = value;
        return this;
    }

    public long maxBaseBytes() {
        return maxBaseBytes;
    }

    /** The event buffers, from 1 MiB to 1 GiB. What is touched of them counts against the service's memory limit. */
    public RecordingOptions arenaBytes(long value) {
        arenaBytes = value;
        return this;
    }

    public long arenaBytes() {
        return arenaBytes;
    }

    /** Hides CPU features above this x86-64 level (2 to 4) from programs that start under the recorder. */
    public RecordingOptions cpuLevel(int value) {
        cpuLevel = value;
        return this;
    }

    public int cpuLevel() {
        return cpuLevel;
    }

    public RecordingOptions mode(RecordingMode value) {
        mode = value;
        return this;
    }

    public RecordingMode mode() {
        return mode;
    }

    /**
     * Seconds a second that a group may wait for the token and the recorder before {@link RecordingMode#AUTO} observes
     * it. For a budget below one, waits that overlap count once, so it is a share of the time.
     */
    public RecordingOptions tokenWaitBudget(double value) {
        tokenWaitBudget = value;
        return this;
    }

    public double tokenWaitBudget() {
        return tokenWaitBudget;
    }

    /** The longest that a slow or dead recorder may hold the service up, unless it {@link #waitsForRecorder}. */
    public RecordingOptions stallLimit(Duration value) {
        stallLimit = value;
        return this;
    }

    public Duration stallLimit() {
        return stallLimit;
    }

    /** Whether the program waits for a slow recorder, instead of running on with a gap. */
    public RecordingOptions waitsForRecorder(boolean value) {
        waitsForRecorder = value;
        return this;
    }

    public boolean waitsForRecorder() {
        return waitsForRecorder;
    }

    /** Off, every system call goes through a signal. */
    public RecordingOptions rewritesCalls(boolean value) {
        return trapsBeforeRewrite(value ? USUAL_TRAPS_BEFORE_REWRITE : 0);
    }

    /** How often a call site goes through a signal before it is rewritten; zero for never. */
    public RecordingOptions trapsBeforeRewrite(int value) {
        trapsBeforeRewrite = value;
        return this;
    }

    public int trapsBeforeRewrite() {
        return trapsBeforeRewrite;
    }

    /** Off, every checkpoint copies every resident page, as on kernels before 6.7. */
    public RecordingOptions tracksWrites(boolean value) {
        tracksWrites = value;
        return this;
    }

    public boolean tracksWrites() {
        return tracksWrites;
    }

    /** Off, the recorder behaves as on a machine without CPUID faulting. */
    public RecordingOptions usesCpuidFaulting(boolean value) {
        usesCpuidFaulting = value;
        return this;
    }

    public boolean usesCpuidFaulting() {
        return usesCpuidFaulting;
    }

    /** Whether RDTSC and CPUID trap in a process that generates code. It makes that process's clock reads real calls. */
    public RecordingOptions trapsGeneratedCode(boolean value) {
        trapsGeneratedCode = value;
        return this;
    }

    public boolean trapsGeneratedCode() {
        return trapsGeneratedCode;
    }

    /** With a seed, threads are scheduled unfairly, to bring out races. */
    public RecordingOptions chaosSeed(@Nullable Long value) {
        chaosSeed = value;
        return this;
    }

    public Optional<Long> chaosSeed() {
        return Optional.ofNullable(chaosSeed);
    }

    /** What the incidents say that the service is. */
    public RecordingOptions container(@Nullable ContainerIdentity value) {
        container = value;
        return this;
    }

    public Optional<ContainerIdentity> container() {
        return Optional.ofNullable(container);
    }

    /** Whether the listener gets what the service writes to its standard output and error. */
    public RecordingOptions watchesOutput(boolean value) {
        watchesOutput = value;
        return this;
    }

    public boolean watchesOutput() {
        return watchesOutput;
    }

    /** Without it, io_uring and AIO answer ENOSYS in a process that may be exact. */
    public RecordingOptions allowsAsynchronousIo(boolean value) {
        allowsAsynchronousIo = value;
        return this;
    }

    public boolean allowsAsynchronousIo() {
        return allowsAsynchronousIo;
    }
}
