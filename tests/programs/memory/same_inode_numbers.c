// Maps different files that have one inode number: in the layers of an overlay, and under a mount that hides one.
#include "check.h"
#include <sys/mount.h>

static void put(const char *path, const char *text) {
    int file = open(path, O_WRONLY);
    CHECK(write(file, text, strlen(text)) > 0 && close(file) == 0);
}

static bool enter_own_namespace(void) {
    char user[32], group[32];
    sprintf(user, "0 %d 1", geteuid());
    sprintf(group, "0 %d 1", getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0) {
        return false;
    }
    put("/proc/self/setgroups", "deny");
    put("/proc/self/uid_map", user);
    put("/proc/self/gid_map", group);
    return true;
}

// Each tmpfs counts its inodes from the same start.
static void mount_with_file(const char *directory, const char *path, const char *text) {
    mkdir(directory, 0700);
    CHECK(mount("none", directory, "tmpfs", 0, NULL) == 0);
    int file = create_file(path, text);
    CHECK(ftruncate(file, PAGE) == 0 && close(file) == 0);
}

static char *map_file(const char *path, int flags) {
    int file = open(path, flags == MAP_SHARED ? O_RDWR : O_RDONLY);
    CHECK(file >= 0);
    char *memory = map_memory(PAGE, flags, file);
    CHECK(close(file) == 0);
    return memory;
}

static void map_layers(void) {
    mount_with_file("one", "one/first", "the first layer");
    mount_with_file("two", "two/second", "the second layer");
    mount_with_file("top", "top/unused", "");
    CHECK(mkdir("top/upper", 0700) == 0 && mkdir("top/work", 0700) == 0);
    CHECK(mkdir("all", 0700) == 0 && mkdir("written", 0700) == 0);
    require(mount("none", "all", "overlay", 0, "lowerdir=one:two,xino=off") == 0, "overlayfs");
    CHECK(mount("none", "written", "overlay", 0, "lowerdir=one:two,upperdir=top/upper,workdir=top/work,xino=off") == 0);
    char *views[] = {map_file("all/first", MAP_PRIVATE), map_file("all/second", MAP_PRIVATE),
                     map_file("written/first", MAP_SHARED), map_file("written/second", MAP_SHARED)};
    views[2][0] = '1';
    views[3][0] = '2';
    midpoint();
    for (int i = 0; i < 4; i++) {
        puts(views[i]);
    }
}

int main(void) {
    require(enter_own_namespace(), "a mount namespace");
    mount_with_file("covered", "covered/data", "the hidden file");
    char *hidden = map_file("covered/data", MAP_SHARED);
    mount_with_file("covered", "covered/data", "");
    midpoint();
    puts(hidden);
    map_layers();
}
