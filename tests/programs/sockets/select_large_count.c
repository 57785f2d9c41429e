// Gives select a count far beyond its set, which the kernel cuts to the size of the descriptor table.
#include "check.h"

#include <sys/resource.h>
#include <sys/select.h>

enum { HIGH = 1500 };

static void check_ready(uint64_t *set, int ready, int idle) {
    set[ready / 64] |= 1UL << ready % 64;
    set[idle / 64] |= 1UL << idle % 64;
    CHECK(select(1 << 20, (fd_set *)set, NULL, NULL, NULL) == 1);
    CHECK(set[ready / 64] >> ready % 64 & 1 && !(set[idle / 64] >> idle % 64 & 1));
    show("set", digest(set, sizeof(fd_set)));
}

int main(void) {
    int ends[2];
    char *memory = map_memory(2 * PAGE, MAP_PRIVATE, -1);
    CHECK(mprotect(memory + PAGE, PAGE, PROT_NONE) == 0 && pipe(ends) == 0);
    send_byte(ends[1], 'x');
    midpoint();
    check_ready((uint64_t *)(memory + PAGE / 2), ends[0], ends[1]);

    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0 && dup2(ends[0], HIGH) == HIGH) {
        check_ready((uint64_t *)memory, HIGH, ends[1]);
    }
}
