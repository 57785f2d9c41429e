// MADV_FREE frees anonymous pages up to a file's mapping, which it refuses and leaves as it is.
#include "check.h"

int main(void) {
    int fd = create_file("data", "file");
    volatile char *memory = map_memory(5 * PAGE, MAP_PRIVATE, -1), *view = memory + 3 * PAGE;
    CHECK(mmap((void *)view, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, fd, 0) == view);
    for (int page = 0; page < 5; page++) {
        memory[page * PAGE] = 7;
    }
    CHECK_FAILS(madvise((void *)memory, 5 * PAGE, MADV_FREE), EINVAL);
    CHECK(view[0] == 7 && view[PAGE] == 7);
    show("page out", madvise((void *)memory, 3 * PAGE, MADV_PAGEOUT));
    show("freed", memory[2 * PAGE]);
    midpoint();
}
