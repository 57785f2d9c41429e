// Links, renames and changes directory, and reads the paths back.
#include "check.h"

int main(void) {
    char path[PATH_MAX], target[] = "......";
    CHECK(mkdir("inner", 0755) == 0 && chdir("inner") == 0);
    close(create_file("a", ""));
    CHECK(link("a", "b") == 0 && rename("b", "data") == 0 && symlink("data", "link") == 0);
    midpoint();
    CHECK(readlink("link", target, 6) == 4 && strcmp(target, "data..") == 0);
    CHECK(getcwd(path, sizeof path) && strcmp(strrchr(path, '/'), "/inner") == 0);
    CHECK(unlink("data") == 0);
    CHECK_FAILS(access("link", F_OK), ENOENT);
    puts(path);
}
