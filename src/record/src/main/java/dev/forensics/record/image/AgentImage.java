package dev.forensics.record.image;

import dev.forensics.agent.Abi;
import dev.forensics.agent.Binaries;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.PageMap;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.trace.syscall.AgentTable;
import dev.forensics.x86.cpu.CpuFeature;
import dev.forensics.x86.cpu.HostCpu;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The sealed memfd that every process of a service maps privately: the agent's code, its data with the service's
 * settings filled in, and zeros for the thread blocks.
 */
public final class AgentImage {
    public static final String NAME = "forensics-agent";
    static final long THREADS_OFFSET = Abi.TEXT_BYTES + Abi.DATA_BYTES;

    /** Under the daemon, the longest that a service stalls for a recorder that has stopped. */
    private static final long DEADLINE_NS = 400_000_000;

    private static final long PATIENT_DEADLINE_NS = 3_000_000_000L;

    /** x87, SSE, AVX, the three of AVX-512, the protection keys, and APX, which an attached process may be using. */
    private static final long SAVED_COMPONENTS = 0x802e7;

    private static final long AVX_COMPONENT = 0x4;
    private static final long AVX512_COMPONENTS = 0xe0;
    private static final long UNRECORDED_COMPONENTS = 0xe0018;
    private static final int LEGACY_XSAVE_BYTES = 576;

    private AgentImage() {}

    public static void requireSuitableCpu() {
        for (CpuFeature needed : List.of(CpuFeature.FSGSBASE, CpuFeature.XSAVE, CpuFeature.SSE4_2)) {
            if (!HostCpu.get().features().contains(needed)) {
                throw new ForensicsException("this CPU lacks " + needed.label()
                        + ", which recording needs. In a virtual machine, choose a newer CPU model.");
            }
        }
    }

    public static Descriptor create(RecordingOptions options) {
        requireSuitableCpu();
        byte[] image = Binaries.RECORDER.read();
        int settingsAt = Abi.TEXT_BYTES + Abi.AGENT_DATA_AT_SETTINGS;
        ByteBuffer settings = ByteBuffer.wrap(image)
                .slice(settingsAt, image.length - settingsAt)
                .order(ByteOrder.LITTLE_ENDIAN);
        HostCpu cpu = HostCpu.get();
        settings.putLong(Abi.SETTINGS_AT_DEADLINE_NS, options.waitsForRecorder() ? PATIENT_DEADLINE_NS : DEADLINE_NS)
                .putInt(Abi.SETTINGS_AT_WAITS_FOR_RECORDER, flag(options.waitsForRecorder()))
                .putInt(Abi.SETTINGS_AT_BLOCK_COUNT, (int)
                        Math.max(Abi.HOT_BLOCKS, options.arenaBytes() / Abi.BLOCK_BYTES))
                .putInt(Abi.SETTINGS_AT_REWRITE_AFTER_TRAPS, options.trapsBeforeRewrite())
                .putInt(Abi.SETTINGS_AT_TRACKS_WRITES, flag(options.tracksWrites() && PageMap.canScan()))
                .putInt(Abi.SETTINGS_AT_HAS_CPUID_FAULTING, flag(options.usesCpuidFaulting() && cpu.hasCpuidFaulting()))
                .putInt(Abi.SETTINGS_AT_TRAPS_GENERATED_CODE, flag(options.trapsGeneratedCode()))
                .put(Abi.SETTINGS_AT_ROWS, AgentTable.encode(options.allowsAsynchronousIo()));
        describeXsave(settings, cpu, options.cpuLevel());
        hideFeatures(settings, options.cpuLevel());
        Descriptor file = Descriptor.memoryFile(NAME, THREADS_OFFSET + (long) Abi.MAX_THREADS * Abi.THREAD_BLOCK_BYTES);
        file.write(0, image, 0, image.length);
        file.seal(true);
        return file;
    }

    private static int flag(boolean value) {
        return value ? 1 : 0;
    }

    private static void describeXsave(ByteBuffer settings, HostCpu cpu, int level) {
        long saved = cpu.enabledComponents() & SAVED_COMPONENTS;
        int bytes = LEGACY_XSAVE_BYTES;
        for (int component = 0; component < Abi.XSAVE_COMPONENTS; component++) {
            int offset = cpu.componentOffsets().get(component);
            int size = cpu.componentSizes().get(component);
            settings.putInt(Abi.SETTINGS_AT_COMPONENT_OFFSETS + component * Integer.BYTES, offset);
            settings.putInt(Abi.SETTINGS_AT_COMPONENT_SIZES + component * Integer.BYTES, size);
            bytes = ((saved >> component) & 1) == 0 ? bytes : Math.max(bytes, offset + size);
        }
        long hidden = UNRECORDED_COMPONENTS | (level < 4 ? AVX512_COMPONENTS : 0) | (level < 3 ? AVX_COMPONENT : 0);
        settings.putInt(Abi.SETTINGS_AT_HAS_XSAVEOPT, flag(cpu.features().contains(CpuFeature.XSAVEOPT)))
                .putInt(Abi.SETTINGS_AT_XSAVE_BYTES, bytes)
                .putLong(Abi.SETTINGS_AT_XSAVE_MASK, saved)
                .putLong(Abi.SETTINGS_AT_ENABLED_COMPONENTS, cpu.enabledComponents())
                .putLong(Abi.SETTINGS_AT_HIDDEN_COMPONENTS, hidden);
    }

    private static void hideFeatures(ByteBuffer settings, int level) {
        Map<List<Integer>, Integer> places = new LinkedHashMap<>();
        for (CpuFeature feature : CpuFeature.values()) {
            if (feature.level() > level) {
                CpuFeature.Bit bit = feature.bit();
                int subleaf = bit.leaf() == 7 || bit.leaf() == 0xd ? bit.subleaf() : -1;
                places.putIfAbsent(List.of(bit.leaf(), subleaf), places.size());
                int at = Abi.SETTINGS_AT_CPUID_MASKS
                        + places.getOrDefault(List.of(bit.leaf(), subleaf), 0) * Abi.CPUID_MASK_SIZE;
                int hiddenAt = at + (2 + bit.register()) * Integer.BYTES;
                settings.putInt(at, bit.leaf()).putInt(at + Integer.BYTES, subleaf);
                settings.putInt(hiddenAt, settings.getInt(hiddenAt) | (1 << bit.position()));
            }
        }
    }
}
