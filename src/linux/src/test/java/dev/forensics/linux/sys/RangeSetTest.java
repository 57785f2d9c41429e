package dev.forensics.linux.sys;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** Holds the set operations against the bits of a word. */
class RangeSetTest {
    private static RangeSet of(long bits) {
        RangeSet.Builder ranges = new RangeSet.Builder();
        BitSet.valueOf(new long[] {bits}).stream().forEach(bit -> ranges.add(bit, bit + 1));
        return ranges.build();
    }

    @Property(seed = "1", tries = 500)
    void combinesAsBitsDo(@ForAll long first, @ForAll long second) {
        assertThat(of(first).union(of(second))).isEqualTo(of(first | second));
        assertThat(of(first).minus(of(second))).isEqualTo(of(first & ~second));
        assertThat(of(first).intersection(of(second))).isEqualTo(of(first & second));
    }

    @Property(seed = "2", tries = 500)
    void takesParts(@ForAll long bits, @ForAll @IntRange(max = 63) int start, @ForAll @IntRange(max = 63) int end) {
        assertThat(of(bits).within(start, end)).isEqualTo(of(bits & (-1L << start) & ~(-1L << end)));
        assertThat(of(bits).contains(start)).isEqualTo(((bits >> start) & 1) != 0);
        assertThat(of(bits).first(end).byteCount()).isEqualTo(Math.min(end, Long.bitCount(bits)));
    }
}
