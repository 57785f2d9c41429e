// Spawns a child with redirected output, and learns why another spawn failed.
#include "check.h"

#include <spawn.h>

int main(int argc, char **argv) {
    if (argc > 1) {
        midpoint();
        send_byte(STDOUT_FILENO, argv[1][0]);
        return 0;
    }
    int channel[2];
    pid_t child;
    posix_spawn_file_actions_t actions;
    CHECK(pipe(channel) == 0 && posix_spawn_file_actions_init(&actions) == 0);
    posix_spawn_file_actions_adddup2(&actions, channel[1], STDOUT_FILENO);
    char *arguments[] = {"again", "s", NULL};
    CHECK(posix_spawn(&child, "./missing", NULL, NULL, arguments, environ) == ENOENT);
    CHECK(posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environ) == 0);
    CHECK(receive_byte(channel[0]) == 's' && reap(child) == 0);
    show("child", child);
}
