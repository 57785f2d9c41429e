// Touches a few pages of large shared mappings, whose holes must stay holes. The argument is their size in MiB.
#include "check.h"

static long resident_pages(char *memory, long bytes) {
    static unsigned char is_resident[1 << 16];
    long count = 0, step = sizeof is_resident * PAGE;
    for (long at = 0; at < bytes; at += step) {
        long part = bytes - at < step ? bytes - at : step;
        CHECK(mincore(memory + at, part, is_resident) == 0);
        for (long page = 0; page < part / PAGE; page++) {
            count += is_resident[page] & 1;
        }
    }
    return count;
}

int main(int count, char **arguments) {
    long bytes = (count > 1 ? atol(arguments[1]) : 512) * MIB;
    int fd = memfd_create("sparse", 0), disk = create_file("sparse", "start");
    CHECK(ftruncate(fd, bytes / 2) == 0 && ftruncate(disk, bytes) == 0 && pwrite(disk, "e", 1, bytes - 1) == 1);
    char *anonymous = map_memory(bytes, MAP_SHARED | MAP_NORESERVE, -1), *file = map_memory(bytes, MAP_SHARED, fd);
    const char *read_only = mmap(NULL, bytes, PROT_READ, MAP_SHARED, open("sparse", O_RDONLY), 0);
    CHECK(read_only != MAP_FAILED);
    anonymous[0] = file[0] = read_only[0];
    CHECK(ftruncate(fd, bytes) == 0);

    pid_t child = fork_child();
    if (child == 0) {
        anonymous[bytes / 2] = file[bytes / 2] = 'c';
        _exit(0);
    }
    CHECK(reap(child) == 0);
    midpoint();
    anonymous[bytes - 1] = file[bytes - 1] = read_only[bytes - 1];
    midpoint();
    printf("%c%c%c %c%c%c\n", anonymous[0], anonymous[bytes / 2], anonymous[bytes - 1], file[0], file[bytes / 2],
           file[bytes - 1]);

    // Three pages each, which may be huge ones. Only a recorder with CAP_SYS_ADMIN can see an anonymous mapping's
    // holes.
    enum { MOST_PAGES = 3 * 512 };
    struct stat status;
    CHECK(fstat(fd, &status) == 0 && status.st_blocks * 512 <= MOST_PAGES * PAGE);
    CHECK(count == 1 || resident_pages(anonymous, 1024 * MIB < bytes ? 1024 * MIB : bytes) <= MOST_PAGES);
}
