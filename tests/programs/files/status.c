// Reads a file's status with stat, statx and statfs.
#include "check.h"

#include <sys/vfs.h>

int main(void) {
    struct stat by_name, by_descriptor;
    struct statx extended;
    struct statfs volume;
    int fd = create_file("data", "12345");
    CHECK(syscall(SYS_stat, "data", &by_name) == 0 && fstat(fd, &by_descriptor) == 0);
    CHECK(by_name.st_ino == by_descriptor.st_ino && by_name.st_size == 5);
    midpoint();
    CHECK(statx(AT_FDCWD, "data", 0, STATX_ALL, &extended) == 0 && extended.stx_size == 5);
    CHECK(fstatfs(fd, &volume) == 0 && statfs(".", &volume) == 0);
    printf("inode %lu changed %u free %lu\n", by_name.st_ino, extended.stx_mtime.tv_nsec, volume.f_bfree);
}
