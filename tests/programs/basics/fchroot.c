// Changes its root by descriptor, to the root that it has.
#include "check.h"

enum { FCHROOT = 472 };

int main(void) {
    int root = open("/", O_RDONLY), file = create_file("data", "no directory");
    CHECK(syscall(FCHROOT, file, 0) == -1);
    require(errno == ENOTDIR, "fchroot");
    midpoint();
    CHECK_FAILS(syscall(FCHROOT, root, ~0), EINVAL);
    long result = syscall(FCHROOT, root, 0);
    CHECK(result == 0 || errno == EPERM);
    show("result", result);
}
