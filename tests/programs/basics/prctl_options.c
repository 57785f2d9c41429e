// Sets and reads back prctl options that write memory.
#include "check.h"

#include <sys/prctl.h>

int main(void) {
    char name[16];
    int value = -1;
    CHECK(prctl(PR_SET_NAME, "renamed") == 0);
    CHECK(prctl(PR_SET_PDEATHSIG, SIGHUP) == 0);
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    midpoint();
    CHECK(prctl(PR_GET_NAME, name) == 0 && strcmp(name, "renamed") == 0);
    CHECK(prctl(PR_GET_PDEATHSIG, &value) == 0 && value == SIGHUP);
    value = 0;
    CHECK(prctl(PR_GET_CHILD_SUBREAPER, &value) == 0 && value == 1);
    CHECK(prctl(PR_GET_TSC, &value) == 0 && value == PR_TSC_ENABLE);
    show("timer slack", prctl(PR_GET_TIMERSLACK));
}
