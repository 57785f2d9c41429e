// Reads through kernel AIO, or falls back to pread.
#include "check.h"

#include <linux/aio_abi.h>

int main(void) {
    int fd = create_file("data", "async");
    char text[8] = {0};
    aio_context_t context = 0;
    long result = syscall(SYS_io_setup, 1, &context);
    midpoint();
    if (result == 0) {
        struct iocb request = {.aio_fildes = fd, .aio_buf = (uintptr_t)text, .aio_nbytes = 5}, *requests = &request;
        struct io_event event;
        CHECK(syscall(SYS_io_submit, context, 1, &requests) == 1);
        CHECK(syscall(SYS_io_getevents, context, 1, 1, &event, NULL) == 1 && event.res == 5);
    } else {
        CHECK(pread(fd, text, 5, 0) == 5);
    }
    CHECK(strcmp(text, "async") == 0);
    show("setup", result);
}
