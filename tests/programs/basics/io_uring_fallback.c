// Sets up an io_uring, or falls back to read.
#include "check.h"

#include <linux/io_uring.h>

int main(void) {
    struct io_uring_params parameters = {0};
    int fd = create_file("data", "x");
    int ring = syscall(SYS_io_uring_setup, 4, &parameters);
    CHECK(ring >= 0 ? parameters.sq_entries == 4 : errno == ENOSYS || errno == EPERM || errno == ENOMEM);
    midpoint();
    CHECK(receive_byte(fd) == 'x');
    show("ring", ring);
}
