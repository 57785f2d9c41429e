// Makes calls from generated code until the site is hot, then replaces that code.
#include "check.h"

int main(void) {
    // mov $NUMBER, %eax; syscall; nop; nop; nop; ret
    unsigned char code[] = {0xb8, SYS_getpid, 0, 0, 0, 0x0f, 0x05, 0x90, 0x90, 0x90, 0xc3};
    long (*call)(void) = map_code(code, sizeof code);
    pid_t self = getpid();
    for (int i = 0; i < 2000; i++) {
        CHECK(call() == self);
    }
    midpoint();
    code[1] = SYS_getppid;
    memcpy(call, code, sizeof code);
    CHECK(call() == getppid());
    show("parent", call());
}
