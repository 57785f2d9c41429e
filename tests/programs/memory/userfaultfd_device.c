// Has the kernel fill a page through /dev/userfaultfd, and does without where that cannot be had.
// differs unless observed: userfaultfd is missing
#include "check.h"
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

enum { NEW_USERFAULTFD = 0xaa00 };

int main(void) {
    char *memory = map_memory(2 * PAGE, MAP_PRIVATE, -1);
    fill_random(memory, PAGE);
    midpoint();
    int faults = ioctl(open("/dev/userfaultfd", O_RDWR), NEW_USERFAULTFD, 0);
    if (faults >= 0) {
        struct uffdio_register range = {.range = {(long)memory + PAGE, PAGE}, .mode = UFFDIO_REGISTER_MODE_MISSING};
        struct uffdio_copy copy = {.dst = (long)memory + PAGE, .src = (long)memory, .len = PAGE};
        CHECK(ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0);
        CHECK(ioctl(faults, UFFDIO_REGISTER, &range) == 0 && ioctl(faults, UFFDIO_COPY, &copy) == 0);
    } else {
        memcpy(memory + PAGE, memory, PAGE);
    }
    show("filled", digest(memory + PAGE, PAGE));
}
