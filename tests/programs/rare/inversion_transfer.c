// Lock inversion: two transfers lock the same two accounts in opposite orders.
// exit: 124
#include "check.h"

static struct account {
    pthread_mutex_t lock;
    long balance;
} accounts[] = {{PTHREAD_MUTEX_INITIALIZER, 100}, {PTHREAD_MUTEX_INITIALIZER, 100}};

static void *transfer(void *payer) {
    struct account *from = &accounts[(long)payer], *to = &accounts[1 - (long)payer];
    pthread_mutex_lock(&from->lock);
    pthread_mutex_lock(&to->lock);
    from->balance -= 10;
    to->balance += 10;
    pthread_mutex_unlock(&to->lock);
    pthread_mutex_unlock(&from->lock);
    return NULL;
}

int main(void) {
    pthread_t first = start_thread(transfer, (void *)0), second = start_thread(transfer, (void *)1);
    join_thread(first);
    join_thread(second);
}
