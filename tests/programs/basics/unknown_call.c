// Makes a call that writes memory and that the table does not know: cachestat.
#include "check.h"

enum { CACHESTAT = 451 };

int main(void) {
    int fd = create_file("data", "one page in the cache");
    uint64_t range[2] = {0, PAGE}, counts[5];
    memset(counts, 0xff, sizeof counts);
    long result = syscall(CACHESTAT, fd, range, counts, 0);
    CHECK(result == 0 ? counts[0] <= 1 && counts[4] <= 1 : counts[0] == UINT64_MAX);
    printf("result %ld cached %lu dirty %lu\n", result, counts[0], counts[1]);
    midpoint();
    show("counts", digest(counts, sizeof counts));
}
