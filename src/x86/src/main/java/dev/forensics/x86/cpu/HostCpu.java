package dev.forensics.x86.cpu;

import com.sun.jna.Function;
import com.sun.jna.Pointer;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/** What this machine's processor can do, from CPUID itself. Offsets and sizes are those of the XSAVE components. */
public record HostCpu(
        String vendor,
        Set<CpuFeature> features,
        long enabledComponents,
        List<Integer> componentOffsets,
        List<Integer> componentSizes,
        boolean hasCpuidFaulting) {
    public static final int COMPONENTS = 32;

    /** push rbx; mov r8,rdx; mov eax,edi; mov ecx,esi; cpuid; store eax, ebx, ecx, edx at r8; pop rbx; ret. */
    private static final String CPUID = "534989d089f889f10fa241890041895804418948084189500c5bc3";
    /** xor ecx,ecx; xgetbv; ret. */
    private static final String XGETBV = "31c90f01d0c3";

    private static final int ARCH_SET_CPUID = 0x1012;
    private static final int XSAVE_LEAF = 0xd;
    private static final int ENABLED_XSAVE = 1 << 27;
    private static final HostCpu HOST = detect();

    public static HostCpu get() {
        return HOST;
    }

    private static HostCpu detect() {
        try (NativeBuffer code = NativeBuffer.executable(HexFormat.of().parseHex(CPUID + XGETBV))) {
            Function cpuid = Function.getFunction(new Pointer(code.address()));
            Set<CpuFeature> features = readFeatures(cpuid);
            long enabled = features.contains(CpuFeature.XSAVE)
                    ? Function.getFunction(new Pointer(code.address() + CPUID.length() / 2))
                            .invokeInt(new Object[0])
                    : 0;
            List<Integer> offsets = new ArrayList<>();
            List<Integer> sizes = new ArrayList<>();
            for (int component = 0; component < COMPONENTS; component++) {
                boolean isListed = component >= 2 && ((enabled >> component) & 1) != 0;
                int[] place = isListed ? ask(cpuid, XSAVE_LEAF, component) : new int[2];
                sizes.add(place[0]);
                offsets.add(place[1]);
            }
            // Allowing CPUID changes nothing, and fails where it could not be forbidden.
            boolean faults = Kernel.call(Call.ARCH_PRCTL, ARCH_SET_CPUID, 1) == 0;
            return new HostCpu(readVendor(cpuid), features, enabled, List.copyOf(offsets), List.copyOf(sizes), faults);
        }
    }

    private static int[] ask(Function cpuid, int leaf, int subleaf) {
        int[] result = new int[4];
        cpuid.invokeVoid(new Object[] {leaf, subleaf, result});
        return result;
    }

    private static Set<CpuFeature> readFeatures(Function cpuid) {
        Set<CpuFeature> features = EnumSet.noneOf(CpuFeature.class);
        int highestBasic = ask(cpuid, 0, 0)[0];
        int highestExtended = ask(cpuid, Integer.MIN_VALUE, 0)[0];
        for (CpuFeature feature : CpuFeature.values()) {
            CpuFeature.Bit bit = feature.bit();
            if (bit.leaf() <= (bit.leaf() < 0 ? highestExtended : highestBasic)
                    && ((ask(cpuid, bit.leaf(), bit.subleaf())[bit.register()] >> bit.position()) & 1) != 0) {
                features.add(feature);
            }
        }
        // A kernel may leave XSAVE off, and its instructions then fault.
        if ((ask(cpuid, 1, 0)[2] & ENABLED_XSAVE) == 0) {
            features.remove(CpuFeature.XSAVE);
        }
        return features;
    }

    private static String readVendor(Function cpuid) {
        int[] words = ask(cpuid, 0, 0);
        NativeBuffer text = NativeBuffer.arguments(0);
        text.bytes().putInt(0, words[1]).putInt(4, words[3]).putInt(8, words[2]);
        return new String(text.copy(0, 12), StandardCharsets.US_ASCII);
    }
}
