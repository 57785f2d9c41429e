// Reads megabytes in one call, from three threads at once.
#include "check.h"

#define SIZE (3 * MIB)
static char *original;
static int fd;

static void *read_all(UNUSED void *argument) {
    char *copy = map_memory(SIZE, MAP_PRIVATE, -1);
    CHECK(pread(fd, copy, SIZE, 0) == SIZE && memcmp(copy, original, SIZE) == 0);
    show("tail", digest(copy + SIZE - PAGE, PAGE));
    return NULL;
}

int main(void) {
    original = map_memory(SIZE, MAP_PRIVATE, -1);
    fill_random(original, SIZE);
    fd = create_file("data", "");
    CHECK(write(fd, original, SIZE) == SIZE);
    pthread_t first = start_thread(read_all, NULL), second = start_thread(read_all, NULL);
    midpoint();
    read_all(NULL);
    join_thread(first);
    join_thread(second);
}
