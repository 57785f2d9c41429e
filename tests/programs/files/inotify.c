// Reads an event about a new file.
#include "check.h"

#include <sys/inotify.h>

int main(void) {
    _Alignas(struct inotify_event) char buffer[256];
    struct inotify_event *event = (void *)buffer;
    int fd = inotify_init1(0);
    require(fd >= 0, "inotify");
    CHECK(mkdir("watched", 0755) == 0 && inotify_add_watch(fd, "watched", IN_CREATE) >= 0);
    create_file("watched/new", "");
    midpoint();
    CHECK(read(fd, buffer, sizeof buffer) > 0 && event->mask == IN_CREATE && strcmp(event->name, "new") == 0);
    puts(event->name);
}
