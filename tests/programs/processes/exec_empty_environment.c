// Execs with no environment, and finds nothing added to it.
#include "check.h"

int main(int argc, UNUSED char **argv) {
    show("pid", getpid());
    if (argc > 1) {
        CHECK(environ[0] == NULL);
        return 0;
    }
    midpoint();
    execle("/proc/self/exe", "again", "child", NULL, (char *[]){NULL});
    return 1;
}
