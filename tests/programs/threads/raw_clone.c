// Starts a thread with clone, and has the kernel set and clear its id.
#include "check.h"

#include <linux/futex.h>

static volatile pid_t live_id, seen_id;
static int gate[2];

static int body(UNUSED void *argument) {
    char byte;
    seen_id = syscall(SYS_gettid);
    return syscall(SYS_read, gate[0], &byte, 1) != 1;
}

int main(void) {
    CHECK(pipe(gate) == 0);
    int flags =
        CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    pid_t id = clone(body, map_memory(16 * PAGE, MAP_PRIVATE, -1) + 16 * PAGE, flags, NULL, &live_id, NULL, &live_id);
    CHECK(id > 0 && live_id == id);
    midpoint();
    send_byte(gate[1], 1);
    while (live_id) {
        syscall(SYS_futex, &live_id, FUTEX_WAIT, id, NULL);
    }
    CHECK(seen_id == id);
    show("thread", id);
}
