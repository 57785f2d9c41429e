// Order violation: a logger is set up only after the thread that uses it has been started.
// exit: 139
#include "check.h"

struct logger {
    long lines;
};
static struct logger *volatile logger;

static void *work(UNUSED void *argument) {
    sleep_ms(100); // as if it connected somewhere first
    logger->lines++;
    return NULL;
}

int main(void) {
    pthread_t worker = start_thread(work, NULL);
    logger = calloc(1, sizeof *logger);
    join_thread(worker);
}
