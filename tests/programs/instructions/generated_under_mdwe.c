// Has the kernel forbid new executable memory, and then runs code that it has generated before.
#include "check.h"

#include <sys/prctl.h>

int main(void) {
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
    // mov $7, %eax; ret
    static const unsigned char code[] = {0xb8, 7, 0, 0, 0, 0xc3};
    char *page = memcpy(map_memory(PAGE, MAP_PRIVATE, -1), code, sizeof code);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    require(prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) == 0, "PR_SET_MDWE");
    midpoint();
    CHECK(((int (*)(void))page)() == 7);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    show("result", ((int (*)(void))page)());
}
