// vsftpd's filter allows select and the stat calls, but glibc 2.36 makes pselect6 and newfstatat for them. So its
// sandbox kills every download, also natively. Preloaded, this makes the calls that the filter expects.
#define _GNU_SOURCE
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

int stat64(const char *path, void *status) {
    return (int)syscall(SYS_stat, path, status);
}

int lstat64(const char *path, void *status) {
    return (int)syscall(SYS_lstat, path, status);
}

int fstat64(int descriptor, void *status) {
    return (int)syscall(SYS_fstat, descriptor, status);
}

int select(int count, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *timeout) {
    return (int)syscall(SYS_select, count, readable, writable, failed, timeout);
}
