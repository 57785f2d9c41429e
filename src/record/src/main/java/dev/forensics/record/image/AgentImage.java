package dev.forensics.record.image;

import dev.forensics.agent.Abi;
import dev.forensics.agent.Binaries;
import dev.forensics.linux.proc.PageMap;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.record.filter.FilterPrefix;
import dev.forensics.trace.syscall.AgentTable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The sealed memfd that every process of a service maps privately: the agent's code, its data with the service's
 * settings filled in, and zeros for the thread blocks.
 */
public final class AgentImage {
    public static final String NAME = "forensics-agent";
    static final long THREADS_OFFSET = Abi.TEXT_BYTES + Abi.DATA_BYTES;

    private AgentImage() {}

    public static Descriptor create(RecordingOptions options) {
        CpuSettings.requireSuitableCpu();
        byte[] image = Binaries.RECORDER.read();
        int settingsAt = Abi.TEXT_BYTES + Abi.AGENT_DATA_AT_SETTINGS;
        ByteBuffer settings = ByteBuffer.wrap(image)
                .slice(settingsAt, image.length - settingsAt)
                .order(ByteOrder.LITTLE_ENDIAN);
        settings.put(Abi.SETTINGS_AT_DEADLINE_NS, Deadlines.encode(options))
                .putInt(Abi.SETTINGS_AT_BLOCK_COUNT, (int)
                        Math.max(Abi.HOT_BLOCKS, options.arenaBytes() / Abi.BLOCK_BYTES))
                .putInt(Abi.SETTINGS_AT_REWRITE_AFTER_TRAPS, options.trapsBeforeRewrite())
                .putInt(Abi.SETTINGS_AT_TRACKS_WRITES, flag(options.tracksWrites() && PageMap.canScan()))
                .putInt(Abi.SETTINGS_AT_TRAPS_GENERATED_CODE, flag(options.trapsGeneratedCode()))
                .put(Abi.SETTINGS_AT_ROWS, AgentTable.encode(options.allowsAsynchronousIo()));
        CpuSettings.write(settings, options);
        options.chaosSeed().ifPresent(seed -> ChaosSettings.write(settings, seed));
        int filtersAt = Abi.TEXT_BYTES + Abi.AGENT_DATA_AT_FILTERS;
        FilterPrefix.write(
                ByteBuffer.wrap(image).slice(filtersAt, Abi.FILTERS_AT_COUNT).order(ByteOrder.LITTLE_ENDIAN));
        Descriptor file = Descriptor.memoryFile(NAME, THREADS_OFFSET + (long) Abi.MAX_THREADS * Abi.THREAD_BLOCK_BYTES);
        file.write(0, image, 0, image.length);
        file.seal(true);
        return file;
    }

    static int flag(boolean value) {
        return value ? 1 : 0;
    }
}
