// Allocates and frees across threads, which gives each an arena.
#include "check.h"

static _Atomic(char *) mailbox;

static void *churn(void *marks) {
    long addresses = 0;
    for (int i = 1; i <= 300; i++) {
        char *block = malloc(i * 701);
        CHECK(block);
        block[0] = 'm';
        addresses ^= (long)block;
        char *other = __atomic_exchange_n(&mailbox, block, __ATOMIC_SEQ_CST);
        CHECK(!other || other[0] == 'm');
        free(other);
        if (marks && i == 150) {
            midpoint();
        }
    }
    return (void *)addresses;
}

int main(void) {
    pthread_t first = start_thread(churn, "marks"), second = start_thread(churn, NULL);
    show("addresses", (long)join_thread(first));
    show("addresses", (long)join_thread(second));
}
