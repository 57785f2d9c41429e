package dev.forensics.daemon.watch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WorkBudgetTest {
    @Test
    void onlyWorkBeyondTheSavingsIsPaidWithRest() {
        WorkBudget budget = new WorkBudget(100, 50, 0);
        long afterALongIdleTime = 1_000_000;

        budget.spend(50, afterALongIdleTime);
        assertThat(budget.restNs(afterALongIdleTime)).isZero();

        budget.spend(3, afterALongIdleTime);
        assertThat(budget.restNs(afterALongIdleTime)).isEqualTo(300);
        assertThat(budget.restNs(afterALongIdleTime + 300)).isZero();
    }
}
