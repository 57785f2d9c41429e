package dev.forensics.record.code;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.x86.code.Patch;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class CodePatcherTest {
    private final Patch site = patch(0x1100, "0f05", "eb80");
    private final Patch scrap = patch(0x1082, "6690", "ebee");
    private final Patch padding = patch(0x1072, "0f1f440000", "e900100000");
    private final List<Patch> journal = List.of(site, scrap, padding);

    private static Patch patch(long position, String original, String replacement) {
        return new Patch(
                position, HexFormat.of().parseHex(original), HexFormat.of().parseHex(replacement));
    }

    @Test
    void aThreadAtTheCallNeedsNoPatch() {
        assertThat(CodePatcher.removable(journal, List.of(0x1100L, 0x1102L))).isEqualTo(journal);
    }

    @Test
    void aThreadInPaddingKeepsItsWayToTheTrampoline() {
        assertThat(CodePatcher.removable(journal, List.of(0x1082L))).containsExactly(site);
        assertThat(CodePatcher.removable(journal, List.of(0x1072L))).containsExactly(site);
    }
}
