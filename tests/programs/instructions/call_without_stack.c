// Makes calls while its stack pointer leads nowhere.
#include "check.h"

int main(void) {
    pid_t self = getpid();
    for (int i = 0; i < 2000; i++) {
        long result = SYS_getpid;
        __asm__ volatile("mov %%rsp, %%rdx; xor %%esp, %%esp; syscall; mov %%rdx, %%rsp"
                         : "+a"(result)::"rcx", "rdx", "r11");
        CHECK(result == self);
        if (i == 1000) {
            midpoint();
        }
    }
    show("pid", self);
}
