// Takes turns with a child in writing to stdout.
#include "check.h"

int main(void) {
    int down[2], up[2];
    CHECK(pipe(down) == 0 && pipe(up) == 0);
    pid_t child = fork_child();
    for (int i = 0; i < 6; i++) {
        if (child == 0) {
            CHECK(receive_byte(down[0]) == i);
            show("child", i);
            send_byte(up[1], i);
        } else {
            show("parent", i);
            send_byte(down[1], i);
            if (i == 3) {
                midpoint();
            }
            CHECK(receive_byte(up[0]) == i);
        }
    }
    CHECK(child == 0 || reap(child) == 0);
}
