// Makes enough calls from a few sites that they become hot.
#include "check.h"

int main(void) {
    pid_t self = getpid();
    int fd = open("/dev/urandom", O_RDONLY);
    long total = 0;
    for (int i = 0; i < 5000; i++) {
        CHECK(getpid() == self);
        total += receive_byte(fd);
        if (i == 2500) {
            midpoint();
        }
    }
    show("total", total);
}
