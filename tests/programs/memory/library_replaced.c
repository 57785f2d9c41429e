// Keeps running a library that a rename has replaced on disk, then loads the new one.
// library: current.so from version.c -DVERSION=1
// library: next.so from version.c -DVERSION=2
#include "check.h"

#include <dlfcn.h>

int main(void) {
    void *library = dlopen("./current.so", RTLD_NOW);
    CHECK(library && rename("next.so", "current.so") == 0);
    midpoint();
    int (*version)(void) = dlsym(library, "version");
    CHECK(version() == 1 && dlclose(library) == 0);
    library = dlopen("./current.so", RTLD_NOW);
    CHECK(library && unlink("current.so") == 0);
    version = dlsym(library, "version");
    CHECK(version() == 2);
    show("version", version());
}
