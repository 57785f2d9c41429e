// Maps a terabyte as writable, as a sanitizer's shadow does, and touches it sparsely.
#include "check.h"

int main(void) {
    char *space = mmap(NULL, 1L << 40, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(space != MAP_FAILED, "overcommit");
    madvise(space, 1L << 40, MADV_NOHUGEPAGE);
    for (long i = 0; i < 16; i++) {
        space[i << 36] = i;
        if (i == 8) {
            midpoint();
        }
    }
    for (long i = 0; i < 16; i++) {
        CHECK(space[i << 36] == i && space[(i << 36) + MIB] == 0);
    }
    show("space", (long)space);
}
