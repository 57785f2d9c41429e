// Atomicity violation: a pointer is tested and then used, while another thread may clear it.
// exit: 139
#include "check.h"

struct session {
    long requests;
};
static struct session session;
static struct session *volatile current = &session;

static void *count(UNUSED void *argument) {
    if (current) {
        current->requests++;
    }
    return NULL;
}

static void *expire(UNUSED void *argument) {
    current = NULL;
    return NULL;
}

int main(void) {
    pthread_t counter = start_thread(count, NULL), reaper = start_thread(expire, NULL);
    join_thread(counter);
    join_thread(reaper);
}
