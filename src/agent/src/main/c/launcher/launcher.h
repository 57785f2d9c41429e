/* The native launcher becomes the command, once a recorder is waiting for its exec. */
#pragma once

enum { EXIT_USAGE = 2, EXIT_NOT_STARTED = 125, EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

int run_under_daemon(char **arguments);
int stand_in_front(char **arguments);
int become(char **command);
