// One thread takes signals while two others change their action. Each delivery, and each old action, is one whole
// action.
#include "check.h"

enum { ROUNDS = 3000 };

static volatile bool is_done;

HANDLER(with_mask) {
    CHECK(is_blocked(SIGUSR2));
}

HANDLER(without_mask) {
    CHECK(!is_blocked(SIGUSR2));
}

static void *change(UNUSED void *unused) {
    struct sigaction actions[] = {{.sa_sigaction = with_mask, .sa_flags = SA_SIGINFO},
                                  {.sa_handler = SIG_IGN},
                                  {.sa_sigaction = without_mask, .sa_flags = SA_SIGINFO}},
                     old;
    sigaddset(&actions[0].sa_mask, SIGUSR2);
    for (int round = 0; round < 10 * ROUNDS && !is_done; round++) {
        CHECK(sigaction(SIGUSR1, &actions[round % 3], &old) == 0);
        CHECK((old.sa_sigaction == with_mask) == sigismember(&old.sa_mask, SIGUSR2));
    }
    return NULL;
}

int main(void) {
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = SIG_IGN}, NULL) == 0);
    midpoint();
    pthread_t first = start_thread(change, NULL), second = start_thread(change, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        raise(SIGUSR1);
    }
    is_done = true;
    join_thread(first);
    join_thread(second);
}
