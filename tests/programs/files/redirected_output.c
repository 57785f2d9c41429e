// Points descriptor 1 at a file for a while, and writes to stdout through a copy.
#include "check.h"

int main(void) {
    int saved = dup(STDOUT_FILENO), fd = create_file("data", "");
    CHECK(dup2(fd, STDOUT_FILENO) == STDOUT_FILENO);
    puts("only in the file");
    midpoint();
    CHECK(dprintf(saved, "through the copy\n") > 0);
    CHECK(dup2(saved, STDOUT_FILENO) == STDOUT_FILENO && lseek(fd, 0, SEEK_CUR) == 17);
    puts("restored");
}
