// Goes on in a second thread after the main one has ended.
#include "check.h"

static pthread_t first;

static void *outlive(UNUSED void *argument) {
    CHECK(join_thread(first) == &first);
    midpoint();
    show("survivor", gettid());
    return NULL;
}

int main(void) {
    first = pthread_self();
    start_thread(outlive, NULL);
    pthread_exit(&first);
}
