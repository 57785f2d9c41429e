// Order violation: a shutdown sleeps in place of joining, and then unmaps what a worker may still use.
// exit: 139
#include "check.h"

static char *buffer;

static void *flush(UNUSED void *argument) {
    int sink = open("/dev/null", O_WRONLY);
    CHECK(write(sink, "header", 6) == 6);
    buffer[0] = 1;
    close(sink);
    return NULL;
}

int main(void) {
    buffer = map_memory(PAGE, MAP_PRIVATE, -1);
    pthread_t worker = start_thread(flush, NULL);
    sleep_ms(60);
    CHECK(munmap(buffer, PAGE) == 0);
    join_thread(worker);
}
