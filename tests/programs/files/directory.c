// Lists a directory in several small getdents calls.
#include "check.h"

#include <dirent.h>

int main(void) {
    char name[32];
    _Alignas(8) char buffer[128];
    int entries = 0;
    CHECK(mkdir("list", 0755) == 0);
    for (int i = 0; i < 20; i++) {
        snprintf(name, sizeof name, "list/%d", i);
        close(create_file(name, ""));
    }
    int fd = open("list", O_RDONLY | O_DIRECTORY);
    for (long size; (size = getdents64(fd, buffer, sizeof buffer)) > 0;) {
        for (long at = 0; at < size;) {
            struct dirent64 *entry = (void *)(buffer + at);
            puts(entry->d_name);
            at += entry->d_reclen;
            if (++entries == 10) {
                midpoint();
            }
        }
    }
    CHECK(entries == 22);
}
