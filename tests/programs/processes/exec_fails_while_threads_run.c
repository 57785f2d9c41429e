// A program that ignores SIGSYS tries to exec while another thread makes calls that are always trapped.
#include "check.h"

static volatile bool is_done;

static void *make_calls(UNUSED void *unused) {
    // mov $SYS_sched_yield, %eax; syscall; ret
    long (*yield)(void) = map_code("\xb8\x18\0\0\0\x0f\x05\xc3", 8);
    while (!is_done) {
        CHECK(yield() == 0);
    }
    return NULL;
}

int main(void) {
    signal(SIGSYS, SIG_IGN);
    close(create_file("no-program", "text"));
    CHECK(chmod("no-program", 0755) == 0);
    midpoint();
    pthread_t other = start_thread(make_calls, NULL);
    for (int i = 0; i < 30; i++) {
        CHECK_FAILS(execl("./no-program", "no-program", NULL), ENOEXEC);
    }
    is_done = true;
    join_thread(other);
}
