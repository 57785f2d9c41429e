// Shares POSIX memory, with semaphores in it, with a child that maps it after exec.
#include "check.h"

#include <semaphore.h>

struct shared {
    sem_t asked, answered;
    long answer;
};

int main(int argc, char **argv) {
    if (argc > 1) {
        struct shared *shared = (void *)map_memory(PAGE, MAP_SHARED, shm_open(argv[1], O_RDWR, 0));
        CHECK(shm_unlink(argv[1]) == 0 && sem_wait(&shared->asked) == 0);
        shared->answer = getpid();
        midpoint();
        return sem_post(&shared->answered);
    }
    char name[64];
    snprintf(name, sizeof name, "/forensics-test-%d-%ld", getpid(), clock_ns(CLOCK_MONOTONIC));
    int fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    require(fd >= 0, "POSIX shared memory");
    CHECK(ftruncate(fd, PAGE) == 0);
    struct shared *shared = (void *)map_memory(PAGE, MAP_SHARED, fd);
    CHECK(sem_init(&shared->asked, 1, 0) == 0 && sem_init(&shared->answered, 1, 0) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        exec_self(name);
    }
    CHECK(sem_post(&shared->asked) == 0 && sem_wait(&shared->answered) == 0);
    CHECK(shared->answer == child && reap(child) == 0);
    show("answer", shared->answer);
}
