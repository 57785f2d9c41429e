// Atomicity violation with no data race: a balance is checked under the lock, and charged under it again.
// exit: 1
#include "check.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long balance = 100;

static void *withdraw(void *amount) {
    pthread_mutex_lock(&lock);
    bool is_covered = balance >= (long)amount;
    pthread_mutex_unlock(&lock);
    if (is_covered) {
        pthread_mutex_lock(&lock);
        balance -= (long)amount;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(void) {
    pthread_t first = start_thread(withdraw, (void *)70), second = start_thread(withdraw, (void *)60);
    join_thread(first);
    join_thread(second);
    CHECK(balance >= 0);
}
