// Shared by the test programs: CHECK, midpoint() and a few helpers. Include it first.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096L
#define MIB (1024L * 1024)
#define UNUSED __attribute__((unused))
#define NOINLINE __attribute__((noinline))

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define CHECK_FAILS(call, error) CHECK((long)(call) == -1 && errno == (error))

__attribute__((noreturn, cold)) static inline void check_failed(const char *file, int line, const char *condition) {
    dprintf(STDERR_FILENO, "%s:%d: failed: %s (errno %d)\n", file, line, condition, errno);
    _exit(1);
}

// Empty unless the harness asked for a checkpoint in mid-run.
static char midpoint_path[PATH_MAX];

__attribute__((constructor)) static void prepare_test(void) {
    // Whole lines reach the file before a fork, an exec or a crash.
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (getenv("MIDPOINT")) {
        CHECK(getcwd(midpoint_path, sizeof midpoint_path - sizeof "/midpoint-reached"));
        strcat(midpoint_path, "/midpoint-reached");
    }
}

static inline int64_t clock_ns(clockid_t clock) {
    struct timespec time;
    CHECK(clock_gettime(clock, &time) == 0);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

// With MIDPOINT set, creates "midpoint-reached" in the start directory and waits, for at most 5 s, until the harness
// has taken its checkpoint and removed the file. Async-signal-safe, no cancellation point, and needs no descriptor.
static inline void midpoint(void) {
    if (!midpoint_path[0]) {
        return;
    }
    int saved_errno = errno;
    syscall(SYS_mknodat, AT_FDCWD, midpoint_path, S_IFREG | 0666, 0);
    int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + 5000000000L;
    while (syscall(SYS_access, midpoint_path, F_OK) == 0 && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
        struct timespec interval = {0, 1000000};
        syscall(SYS_nanosleep, &interval, NULL);
    }
    errno = saved_errno;
}

// Ends a program whose feature this kernel, file system or CPU lacks.
static inline void require(bool available, const char *feature) {
    if (!available) {
        printf("%s is unavailable (errno %d)\n", feature, errno);
        midpoint();
        exit(0);
    }
}

static inline void show(const char *name, long value) {
    printf("%s %ld\n", name, value);
}

// FNV-1a.
static inline long digest(const void *data, size_t size) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    }
    return (long)hash;
}

static inline void sleep_ms(long ms) {
    struct timespec left = {ms / 1000, ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0) {
        CHECK(errno == EINTR);
    }
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread) {
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static inline void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags) {
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    CHECK(sigaction(number, &action, NULL) == 0);
}

// Defines a handler for handle(), whose body sees `number`, `info` and `context`.
#define HANDLER(name) static void name(UNUSED int number, UNUSED siginfo_t *info, UNUSED void *context)
#define SAVED_REGISTER(name) (((ucontext_t *)context)->uc_mcontext.gregs[name])

// Blocks or unblocks one signal, and returns the set that holds only it.
static inline sigset_t mask_signal(int how, int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    CHECK(pthread_sigmask(how, &set, NULL) == 0);
    return set;
}

static inline bool is_blocked(int number) {
    sigset_t set;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &set) == 0);
    return sigismember(&set, number);
}

// Raises SIGALRM every `ms` milliseconds; 0 stops it.
static inline void alarm_every_ms(long ms) {
    struct itimerval timer = {{0, ms * 1000}, {0, ms * 1000}};
    CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static inline pid_t fork_child(void) {
    pid_t child = fork();
    CHECK(child >= 0);
    return child;
}

// Returns the child's exit code, or 128 + the signal that ended it.
static inline int reap(pid_t child) {
    int status;
    while (waitpid(child, &status, __WALL) != child) {
        CHECK(errno == EINTR);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

__attribute__((noreturn)) static inline void exec_self(const char *argument) {
    execl("/proc/self/exe", "again", argument, (char *)NULL);
    check_failed(__FILE__, __LINE__, "exec");
}

static inline void send_byte(int fd, char byte) {
    CHECK(write(fd, &byte, 1) == 1);
}

static inline char receive_byte(int fd) {
    char byte;
    CHECK(read(fd, &byte, 1) == 1);
    return byte;
}

// Returns a descriptor for reading and writing, at offset 0.
static inline int create_file(const char *name, const char *text) {
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
    CHECK(fd >= 0);
    CHECK(pwrite(fd, text, strlen(text), 0) == (ssize_t)strlen(text));
    return fd;
}

// Maps readable and writable memory: anonymous when `fd` is -1.
static inline char *map_memory(size_t size, int flags, int fd) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    CHECK(memory != MAP_FAILED);
    return (char *)memory;
}

// Copies machine code into a new page that is both writable and executable.
static inline void *map_code(const void *code, size_t size) {
    char *page = map_memory(PAGE, MAP_PRIVATE, -1);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    return memcpy(page, code, size);
}

static inline void fill_random(void *buffer, size_t size) {
    for (size_t done = 0; done < size;) {
        long count = syscall(SYS_getrandom, (char *)buffer + done, size - done, 0);
        CHECK(count > 0 || errno == EINTR);
        done += count > 0 ? count : 0;
    }
}
