// Asks for the size of an attribute, then for its value and the list of names.
#include "check.h"

#include <sys/xattr.h>

int main(void) {
    char value[16] = {0}, names[256];
    int fd = create_file("data", "");
    require(fsetxattr(fd, "user.colour", "green", 5, 0) == 0, "user attributes");
    CHECK(getxattr("data", "user.colour", NULL, 0) == 5);
    CHECK_FAILS(fgetxattr(fd, "user.colour", value, 2), ERANGE);
    midpoint();
    CHECK(lgetxattr("data", "user.colour", value, sizeof value) == 5 && strcmp(value, "green") == 0);
    long size = flistxattr(fd, names, sizeof names);
    CHECK(size > 0 && memmem(names, size, "user.colour", 12));
    puts(value);
}
