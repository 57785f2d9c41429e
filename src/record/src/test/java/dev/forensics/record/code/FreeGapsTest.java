package dev.forensics.record.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FreeGapsTest {
    /** As Linux 6.1 may lay a process out. The second vDSO ends where the address space does. */
    @ParameterizedTest
    @ValueSource(longs = {0x7ffd_1234_5000L, 0x7fff_ffff_d000L})
    void findsRoomForVdsoThatTouchesTheStack(long vdso) {
        String maps = String.format("""
                7f0000000000-7f0000001000 r-xp 00000000 fe:00 12 /lib/ld.so
                %x-%x rw-p 00000000 00:00 0 [stack]
                %x-%x r--p 00000000 00:00 0 [vvar]
                %x-%x r-xp 00000000 00:00 0 [vdso]
                """, vdso - 0x25000, vdso - 0x4000, vdso - 0x4000, vdso, vdso, vdso + 0x2000);
        assertFindsRoom(maps, vdso);
    }

    @Test
    void findsRoomForVdsoAboveAHugeReservation() {
        String maps = """
                7b0000000000-7f0000000000 ---p 00000000 00:00 0\s
                7f0000000000-7f0000002000 r-xp 00000000 00:00 0 [vdso]
                7f0000002000-7f0000030000 r-xp 00000000 fe:00 12 /lib/ld.so
                7ffd12320000-7ffd12341000 rw-p 00000000 00:00 0 [stack]
                """;
        assertFindsRoom(maps, 0x7f00_0000_0000L);
    }

    private static void assertFindsRoom(String maps, long vdso) {
        FreeGaps gaps = new FreeGaps(MapsEntry.parse(maps.getBytes(StandardCharsets.US_ASCII)));

        long area = gaps.findNear(vdso, Abi.TRAMPOLINE_AREA_BYTES).orElseThrow();

        assertThat(Math.abs(area - vdso)).isLessThan(FreeGaps.REACH);
        assertThat(gaps.isFree(area, area + Abi.TRAMPOLINE_AREA_BYTES)).isTrue();
    }
}
