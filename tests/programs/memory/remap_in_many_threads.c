// Threads grow and shrink mappings that lie side by side, while others are made and dropped next to them.
#include "check.h"
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 40, MOST_PAGES = 9 };

static pthread_barrier_t checkpointed;

static void *resize(void *argument) {
    char mark = (char)(long)argument, *memory[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        memory[i] = map_memory(3 * PAGE, MAP_PRIVATE, -1);
        memset(memory[i], mark, 3 * PAGE);
    }
    pthread_barrier_wait(&checkpointed);
    pthread_barrier_wait(&checkpointed);
    for (int i = 0; i < ROUNDS; i++) {
        long pages = 4 + (i * mark) % MOST_PAGES;
        memory[i] = mremap(memory[i], 3 * PAGE, pages * PAGE, MREMAP_MAYMOVE);
        CHECK(memory[i] != MAP_FAILED && memory[i][0] == mark && memory[i][3 * PAGE - 1] == mark);
        *map_memory(2 * PAGE, MAP_PRIVATE, -1) = mark;
    }
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    CHECK(pthread_barrier_init(&checkpointed, NULL, THREADS + 1) == 0);
    for (long i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&threads[i], NULL, resize, (void *)(i + 1)) == 0);
    }
    pthread_barrier_wait(&checkpointed);
    midpoint();
    pthread_barrier_wait(&checkpointed);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
    }
}
