// Scatters short reads over several buffers, one of them empty.
#include "check.h"

#include <sys/uio.h>

int main(void) {
    char head[4] = "---", tail[8] = "-------";
    struct iovec out[] = {{"abc", 3}, {"defg", 4}}, in[] = {{head, 3}, {NULL, 0}, {tail, 7}};
    int fd = create_file("data", "");
    CHECK(writev(fd, out, 2) == 7);
    CHECK(preadv(fd, in, 3, 0) == 7 && strcmp(tail, "defg---") == 0);
    midpoint();
    CHECK(preadv2(fd, in, 3, 2, 0) == 5 && strcmp(tail, "fgfg---") == 0);
    CHECK(lseek(fd, 5, SEEK_SET) == 5 && readv(fd, in, 3) == 2 && strcmp(head, "fge") == 0);
    CHECK(writev(STDOUT_FILENO, (struct iovec[]){{head, 3}, {tail, 7}, {"\n", 1}}, 3) == 11);
}
