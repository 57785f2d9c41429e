/* The native launcher becomes the command, once a recorder is waiting for its exec. */
#pragma once

enum { EXIT_USAGE = 2, EXIT_NOT_STARTED = 125, EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

enum { LONGEST_NAME = 64 };
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define SYSTEM_SOCKET "/run/forensics/control.sock"

/* Returns null, or why the command will not be recorded. */
const char *request_recording(const char *socket_path, const char *service, const char *query);
int take_option(char ***arguments, const char *option, const char **value);

int run_under_daemon(char **arguments);
int start_unit(char **arguments);
int stand_in_front(char **arguments);
int become(char **command);
