/*
 * One request can meet many waits in a row, in several processes. So the service has one account of the time in which
 * some thread waited and the recorder did not run. A wait may only take what that debt leaves of the deadline.
 *
 * A wait in which the recorder works makes up for one in which it does not. So a recorder that gets half of a core is
 * always waited for, however many answers it is asked for.
 */
#include "requests/requests.h"

/* The debt shrinks by this part of any other time. */
enum { REPAYMENT_DIVISOR = 4 };
#define LATELY_NS SECOND_NS

#define account (arena.stalls)

static u64 settle_debt(u64 now_ns) {
    u64 paid_ns = (now_ns - MIN(now_ns, LOAD(account.settled_at_ns))) / REPAYMENT_DIVISOR;
    u64 debt_ns = MIN(LOAD(account.debt_ns), settings.deadline_ns);
    debt_ns -= MIN(debt_ns, paid_ns);
    STORE(account.debt_ns, debt_ns);
    STORE(account.settled_at_ns, now_ns);
    return debt_ns;
}

/* Scraps would be spent on waits that cannot succeed, so an overdrawn account allows nothing until it is half paid. */
u64 stall_allowance_ns(void) {
    u64 debt_ns = settle_debt(kernel_monotonic_ns());
    if (LOAD(account.is_overdrawn) && debt_ns > settings.deadline_ns / 2) {
        return 0;
    }
    STORE(account.is_overdrawn, 0);
    return settings.deadline_ns - debt_ns;
}

/* One lapse may be its garbage collector. */
bool is_recorder_slow(void) {
    u64 last_ns = LOAD(account.lapses_at_ns[0]);
    return kernel_monotonic_ns() - last_ns < LATELY_NS && last_ns - LOAD(account.lapses_at_ns[1]) < LATELY_NS;
}

/* For a part of a wait that ends now. Waits that overlap count once. */
void enter_wait(u64 waited_ns, bool was_late) {
    u64 now_ns = kernel_monotonic_ns();
    waited_ns = MIN(waited_ns, now_ns - __atomic_exchange_n(&account.entered_until_ns, now_ns, __ATOMIC_SEQ_CST));
    u64 debt_ns = settle_debt(now_ns - waited_ns);
    STORE(account.debt_ns, was_late ? debt_ns + waited_ns : debt_ns - MIN(debt_ns, waited_ns));
    STORE(account.settled_at_ns, now_ns);
}

void overdraw_stalls(bool is_lapse) {
    u64 now_ns = kernel_monotonic_ns();
    STORE(account.debt_ns, settings.deadline_ns);
    STORE(account.settled_at_ns, now_ns);
    STORE(account.is_overdrawn, 1);
    /* Those that waited side by side report the same lapse. */
    u64 last_ns = LOAD(account.lapses_at_ns[0]);
    if (is_lapse && now_ns - last_ns > settings.deadline_ns && SWAP_IF(account.lapses_at_ns[0], last_ns, now_ns)) {
        STORE(account.lapses_at_ns[1], last_ns);
        ADD(account.slow_findings, is_recorder_slow());
    }
}
