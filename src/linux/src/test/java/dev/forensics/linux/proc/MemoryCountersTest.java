package dev.forensics.linux.proc;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MemoryCountersTest {
    @Test
    void aCounterIsFoundByItsWholeName() {
        MemoryCounters counters = new MemoryCounters("thp_split_page_failed 7\nthp_split_page 3\noom_kill 0\n");
        assertThat(counters.valueOf("thp_split_page")).isEqualTo(3);
        assertThat(counters.valueOf("oom_kill")).isZero();
        assertThat(counters.valueOf("pgscan_anon")).isNegative();
    }
}
