// Execs through a descriptor, with execveat.
#include "check.h"

int main(int argc, UNUSED char **argv) {
    show("pid", getpid());
    if (argc > 1) {
        midpoint();
        return 0;
    }
    fexecve(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), (char *[]){"again", "child", NULL}, environ);
    return 1;
}
