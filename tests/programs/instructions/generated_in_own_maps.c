// Finds its generated code in /proc/self/maps with the protection that it gave it, and runs it afterwards.
#include "check.h"

// push %rbx; mov $1, %eax; cpuid; mov %ebx, %eax; pop %rbx; ret
static const unsigned char CORE[] = {0x53, 0xb8, 1, 0, 0, 0, 0x0f, 0xa2, 0x89, 0xd8, 0x5b, 0xc3};
static const unsigned char RETURN = 0xc3;

static bool is_listed(const char *code, size_t size, const char *wanted) {
    char line[512], rights[5];
    uintptr_t start, end;
    int matches = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps) && sscanf(line, "%lx-%lx %4s", &start, &end, rights) == 3) {
        matches += start <= (uintptr_t)code && (uintptr_t)code + size <= end && !strcmp(rights, wanted);
    }
    CHECK(fclose(maps) == 0);
    return matches == 1;
}

// Again if inspection has begun only after the list was opened, as at an attach.
static void check_listed(const char *code, size_t size, const char *wanted) {
    for (int tries = 1; !is_listed(code, size, wanted); tries++) {
        CHECK(tries < 4);
    }
}

int main(void) {
    char *pages = mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    void (*returns)(void) = memcpy(pages, &RETURN, 1);
    unsigned (*core)(void) = memcpy(pages + PAGE, CORE, sizeof CORE);
    char *sealed = map_code(&RETURN, 1);
    CHECK(mprotect(sealed, PAGE, PROT_READ | PROT_EXEC) == 0);
    for (int round = 0; round < 2; round++) {
        returns();
        check_listed(pages, 3 * PAGE, "rwxp");
        check_listed(sealed, PAGE, "r-xp");
        show("core", core());
        if (round == 0) {
            midpoint();
        }
    }
}
