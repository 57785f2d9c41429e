// Maps new files and writes to them while checkpoints begin, so that a checkpoint sees some mapping first.
#include "check.h"

enum { FILES = 16 };
static volatile bool is_done;

static void *map_files(UNUSED void *argument) {
    for (int round = 0; !is_done; round++) {
        int fds[FILES];
        char name[32], *views[FILES];
        for (int i = 0; i < FILES; i++) {
            snprintf(name, sizeof name, "data-%d-%d", round, i);
            fds[i] = create_file(name, ".");
        }
        for (int i = 0; i < FILES; i++) {
            views[i] = map_memory(PAGE, MAP_SHARED, fds[i]);
            CHECK(pwrite(fds[i], "x", 1, 0) == 1 && views[i][0] == 'x');
        }
        for (int i = 0; i < FILES; i++) {
            CHECK(munmap(views[i], PAGE) == 0 && close(fds[i]) == 0);
        }
    }
    return NULL;
}

int main(void) {
    pthread_t mapper = start_thread(map_files, NULL);
    // With much to copy, a checkpoint lets the threads run on for a while.
    char *bulk = map_memory(2 * MIB, MAP_PRIVATE, -1);
    for (int i = 1; i <= 12; i++) {
        memset(bulk, i, 2 * MIB);
        midpoint();
    }
    is_done = true;
    join_thread(mapper);
}
