// Ends children at moments spread over their exec, which includes the agent's injection.
#include "check.h"

int main(void) {
    for (int round = 0; round < 24; round++) {

        pid_t child = fork_child();
        if (child == 0) {
            execl("/bin/sleep", "sleep", "60", NULL);
            _exit(1);
        }
        usleep(round * 250);
        CHECK(kill(child, SIGTERM) == 0 && reap(child) == 128 + SIGTERM);
    }
    midpoint();
}
