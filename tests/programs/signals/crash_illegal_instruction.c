// Crashes on an illegal instruction.
// exit: 132
#include "check.h"

int main(void) {
    show("pid", getpid());
    midpoint();
    __asm__ volatile("ud2");
}
