// Loads and unloads two libraries in turn, usually at the same address.
// library: one.so from version.c -DVERSION=1
// library: two.so from version.c -DVERSION=2
#include "check.h"

#include <dlfcn.h>

int main(void) {
    for (int i = 0; i < 4; i++) {
        void *library = dlopen(i % 2 ? "./two.so" : "./one.so", RTLD_LAZY);
        CHECK(library);
        int (*version)(void) = dlsym(library, "version");
        if (i == 1) {
            midpoint();
        }
        CHECK(version() == 1 + i % 2 && dlclose(library) == 0);
        show("address", (long)version);
    }
}
