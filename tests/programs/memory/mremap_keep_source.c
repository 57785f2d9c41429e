// Moves pages away with MREMAP_DONTUNMAP, which leaves zeros behind.
#include "check.h"

int main(void) {
    char *source = map_memory(PAGE, MAP_PRIVATE, -1);
    strcpy(source, "moved");
    midpoint();
    char *target = (char *)syscall(SYS_mremap, source, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    require(target != MAP_FAILED, "MREMAP_DONTUNMAP");
    midpoint();
    CHECK(source[0] == 0 && strcmp(target, "moved") == 0);
    show("target", (long)target);
}
