/*
 * What the drop-in of `forensics enable` starts. It becomes the unit's command as systemd itself would have, and
 * nothing about the recording may keep it from that.
 */
#define _GNU_SOURCE
#include "launcher/launcher.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_EXEC_FAILED = 203 };

/* systemd does not look at PATH. */
static const char usual_search[] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

static const char *service_name_of(const char *unit) {
    static char name[LONGEST_NAME + 1];
    for (size_t i = 0; i < LONGEST_NAME && unit[i]; i++) {
        name[i] = strchr(NAME_LETTERS, unit[i]) ? unit[i] : '-';
    }
    name[0] = strchr(".-", name[0]) ? '_' : name[0];
    return name;
}

/* Under StandardError=socket it leads to a client. */
static int is_stderr_a_log(void) {
    struct stat file;
    char identity[64];
    if (fstat(STDERR_FILENO, &file) != 0) {
        return 0;
    }
    snprintf(identity, sizeof identity, "%lu:%lu", file.st_dev, file.st_ino);
    return !S_ISSOCK(file.st_mode) || strcmp(identity, getenv("JOURNAL_STREAM") ?: "") == 0;
}

static void exec_from(const char *search, const char *program, char **arguments) {
    if (strchr(program, '/')) {
        execv(program, arguments);
        return;
    }
    for (size_t length; *search; search += length + (search[length] == ':')) {
        char path[PATH_MAX];
        length = strcspn(search, ":");
        snprintf(path, sizeof path, "%.*s/%s", (int)length, search, program);
        execv(path, arguments);
    }
}

/* unit --unit UNIT | --service NAME [--socket PATH] [--search DIRECTORIES] [--with-argv0] -- PROGRAM [ARGV0] WORD... */
int start_unit(char **arguments) {
    const char *unit = "", *service = NULL, *path = SYSTEM_SOCKET, *search = usual_search;
    int has_argv0 = 0;
    while (*arguments && strcmp(*arguments, "--") != 0) {
        if (!take_option(&arguments, "--unit", &unit) && !take_option(&arguments, "--service", &service) &&
            !take_option(&arguments, "--socket", &path) && !take_option(&arguments, "--search", &search)) {
            has_argv0 |= strcmp(*arguments++, "--with-argv0") == 0;
        }
    }
    if (!*arguments || !arguments[1]) {
        fputs("forensics: the drop-in has no command. Run `forensics enable` again.\n", stderr);
        return EXIT_USAGE;
    }
    const char *name = service_name_of(service ?: unit), *program = arguments[1];
    const char *problem = request_recording(path, name, service ? "" : "?unless-selected=true");
    if (problem && is_stderr_a_log()) {
        fprintf(stderr, "forensics: running %s unrecorded (daemon at %s: %s)\n", name, path, problem);
    }
    exec_from(search, program, arguments + 1 + (has_argv0 && arguments[2]));
    const char *reason = strerror(errno);
    if (is_stderr_a_log()) {
        fprintf(stderr, "forensics: cannot run %s: %s\n", program, reason);
    }
    return EXIT_EXEC_FAILED;
}
