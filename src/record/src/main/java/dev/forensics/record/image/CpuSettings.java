package dev.forensics.record.image;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.x86.cpu.CpuFeature;
import dev.forensics.x86.cpu.HostCpu;
import dev.forensics.x86.cpu.XsaveComponents;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The agent's settings for its x86 part: which registers it keeps, and which features it hides. */
public final class CpuSettings {
    private CpuSettings() {}

    public static void requireSuitableCpu() {
        for (CpuFeature needed : List.of(CpuFeature.FSGSBASE, CpuFeature.XSAVE, CpuFeature.SSE4_2)) {
            if (!HostCpu.get().features().contains(needed)) {
                throw new ForensicsException("this CPU lacks " + needed.label()
                        + ", which recording needs. In a virtual machine, choose a newer CPU model.");
            }
        }
    }

    static void write(ByteBuffer settings, RecordingOptions options) {
        HostCpu cpu = HostCpu.get();
        for (int component = 0; component < Abi.XSAVE_COMPONENTS; component++) {
            int at = component * Integer.BYTES;
            settings.putInt(
                    Abi.SETTINGS_AT_COMPONENT_OFFSETS + at,
                    cpu.componentOffsets().get(component));
            settings.putInt(
                    Abi.SETTINGS_AT_COMPONENT_SIZES + at, cpu.componentSizes().get(component));
        }
        settings.putInt(
                        Abi.SETTINGS_AT_HAS_CPUID_FAULTING,
                        AgentImage.flag(options.usesCpuidFaulting() && cpu.hasCpuidFaulting()))
                .putInt(
                        Abi.SETTINGS_AT_HAS_XSAVEOPT,
                        AgentImage.flag(cpu.features().contains(CpuFeature.XSAVEOPT)))
                .putInt(Abi.SETTINGS_AT_XSAVE_BYTES, XsaveComponents.keptBytesOn(cpu))
                .putLong(Abi.SETTINGS_AT_XSAVE_MASK, XsaveComponents.keptOn(cpu))
                .putLong(Abi.SETTINGS_AT_ENABLED_COMPONENTS, cpu.enabledComponents())
                .putLong(Abi.SETTINGS_AT_HIDDEN_COMPONENTS, XsaveComponents.hiddenAt(options.cpuLevel()));
        hideFeatures(settings, options.cpuLevel());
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
