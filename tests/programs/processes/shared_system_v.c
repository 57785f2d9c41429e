// Shares a System V segment with a child that attaches it a second time.
#include "check.h"

#include <sys/shm.h>

int main(void) {
    int id = shmget(IPC_PRIVATE, 2 * PAGE, 0600);
    require(id >= 0, "System V memory");
    long *shared = shmat(id, NULL, 0);
    CHECK(shmctl(id, IPC_RMID, NULL) == 0 && shared != (void *)-1);
    pid_t child = fork_child();
    if (child == 0) {
        long *again = shmat(id, NULL, 0);
        CHECK(again != (void *)-1);
        again[600] = getpid();
        midpoint();
        _exit(shmdt(again));
    }
    struct shmid_ds status;
    CHECK(reap(child) == 0 && shared[600] == child);
    CHECK(shmctl(id, IPC_STAT, &status) == 0 && status.shm_segsz == 2 * PAGE);
    show("written", shared[600]);
    CHECK(shmdt(shared) == 0);
}
