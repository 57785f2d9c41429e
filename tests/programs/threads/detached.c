// Lets detached threads end by themselves, so that their stacks are reused.
#include "check.h"

static int done[2];

static void *finish(void *index) {
    printf("thread %d stack %p\n", gettid(), (void *)&index);
    send_byte(done[1], (long)index);
    return NULL;
}

int main(void) {
    CHECK(pipe(done) == 0);
    for (long i = 0; i < 12; i++) {
        CHECK(pthread_detach(start_thread(finish, (void *)i)) == 0);
        if (i == 6) {
            midpoint();
        }
        CHECK(receive_byte(done[0]) == i);
    }
}
