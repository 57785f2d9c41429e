// Execs itself three times under one pid.
#include "check.h"

int main(int argc, char **argv) {
    int depth = 0, pid = getpid();
    char argument[32];
    CHECK(argc == 1 || sscanf(argv[1], "%d %d", &depth, &pid) == 2);
    CHECK(pid == getpid());
    printf("depth %d stack %p\n", depth, (void *)argv);
    if (depth == 1) {
        midpoint();
    }
    if (depth < 3) {
        snprintf(argument, sizeof argument, "%d %d", depth + 1, pid);
        exec_self(argument);
    }
}
