// Raises a System V semaphore, and reads the values of its set.
#include "check.h"

#include <sys/sem.h>

int main(void) {
    int id = semget(IPC_PRIVATE, 3, 0600);
    require(id >= 0, "System V semaphores");
    pid_t child = fork_child();
    if (child == 0) {
        midpoint();
        _exit(semop(id, &(struct sembuf){2, 5, 0}, 1));
    }
    unsigned short values[4] = {9, 9, 9, 9};
    struct semid_ds status;
    CHECK(semop(id, &(struct sembuf){2, -1, 0}, 1) == 0 && reap(child) == 0);
    CHECK(semctl(id, 0, GETALL, values) == 0 && values[0] == 0 && values[2] == 4 && values[3] == 9);
    CHECK(semctl(id, 0, IPC_STAT, &status) == 0 && status.sem_nsems == 3);
    CHECK(semctl(id, 0, IPC_RMID) == 0);
    printf("set %d changed %ld\n", id, status.sem_otime);
}
