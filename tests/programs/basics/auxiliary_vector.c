// Reads what the kernel left on the first stack, and shows where things were placed.
#include "check.h"

#include <sys/auxv.h>

int main(int argc, char **argv) {
    CHECK(argc == 1 && argv[1] == NULL);
    CHECK(getauxval(AT_PAGESZ) == PAGE);
    midpoint();
    CHECK(strcmp((char *)getauxval(AT_PLATFORM), "x86_64") == 0);
    show("random", digest((void *)getauxval(AT_RANDOM), 16));
    printf("stack %p code %p vdso %lx\n", (void *)argv, (void *)main, getauxval(AT_SYSINFO_EHDR));
}
