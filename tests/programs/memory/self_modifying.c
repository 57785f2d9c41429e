// Patches a function in its own text.
#include "check.h"

__asm__(".pushsection .text\nconstant: mov $1, %eax; ret\n.popsection");
int constant(void);

int main(void) {
    char *volatile code = (char *)constant;
    int pid = getpid();
    CHECK(constant() == 1);
    CHECK(mprotect((void *)((uintptr_t)code & -PAGE), 2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    memcpy(code + 1, &pid, sizeof pid);
    midpoint();
    CHECK(constant() == pid);
    show("patched", constant());
}
