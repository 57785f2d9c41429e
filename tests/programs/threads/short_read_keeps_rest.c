// Changes the tail of a buffer while another thread waits to read into its head.
#include "check.h"

static int channel[2];
static char buffer[256];

static void *fill(UNUSED void *argument) {
    CHECK(read(channel[0], buffer, sizeof buffer) == 2);
    return NULL;
}

int main(void) {
    CHECK(pipe(channel) == 0);
    pthread_t reader = start_thread(fill, NULL);
    sleep_ms(2);
    strcpy(buffer + 2, " and the rest");
    midpoint();
    CHECK(write(channel[1], "it", 2) == 2);
    join_thread(reader);
    CHECK(strcmp(buffer, "it and the rest") == 0);
    puts(buffer);
}
