// Hides one page from a child, and wipes another for it.
#include "check.h"

int main(void) {
    char *wiped = map_memory(PAGE, MAP_PRIVATE, -1), *hidden = map_memory(PAGE, MAP_PRIVATE, -1);
    *wiped = *hidden = 1;
    CHECK(madvise(wiped, PAGE, MADV_WIPEONFORK) == 0 && madvise(hidden, PAGE, MADV_DONTFORK) == 0);
    midpoint();
    pid_t child = fork_child();
    if (child == 0) {
        CHECK(*wiped == 0);
        show("wiped", *wiped);
        _exit(*hidden);
    }
    CHECK(reap(child) == 128 + SIGSEGV && *wiped == 1 && *hidden == 1);
}
