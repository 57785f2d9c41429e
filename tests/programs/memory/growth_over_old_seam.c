// A mapping grows in place over a range in which another has been replaced and dropped, and keeps its content.
#include "check.h"

int main(void) {
    enum { KEPT = 3 * PAGE, DROPPED = 8 * PAGE };
    char *room = mmap(NULL, KEPT + DROPPED + 4 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *kept = room + PAGE, *replaced = kept + KEPT + DROPPED / 2;
    CHECK(room != MAP_FAILED && mprotect(kept, KEPT + DROPPED, PROT_READ | PROT_WRITE) == 0);
    memset(kept, 1, KEPT + DROPPED);
    midpoint();
    CHECK(mmap(replaced, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == replaced);
    CHECK(munmap(kept + KEPT, DROPPED) == 0);
    CHECK(mremap(kept, KEPT, KEPT + DROPPED, 0) == kept);
    show("kept", kept[0] + kept[KEPT - 1]);
}
