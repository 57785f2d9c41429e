// Runs one program many times, so that later runs follow its plan, and changes its files under their inodes in between.
// library: current.so from frequent_calls.c -DVERSION=1
// library: next.so from frequent_calls.c -DVERSION=2
#include "check.h"

#include <dlfcn.h>

// Neither the size nor the time of modification shows the change. The pause lets the file count as settled.
static void overwrite(const char *name, const void *content, long bytes) {
    int fd = open(name, O_WRONLY | O_CREAT, 0700);
    const struct timespec times[] = {{1000, 0}, {1000, 0}};
    CHECK(write(fd, content, bytes) == bytes && futimens(fd, times) == 0 && close(fd) == 0);
    sleep_ms(30);
}

static void install(const char *library, const char *text) {
    static char content[64 * 1024];
    int fd = open(library, O_RDONLY);
    CHECK(read(fd, content, sizeof content) > 0 && close(fd) == 0);
    overwrite("used.so", content, sizeof content);
    overwrite("page", text, (long)strlen(text));
}

static int run(const char *expected) {
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, open("page", O_RDONLY), 0);
    CHECK(page != MAP_FAILED && strcmp(page, expected) == 0);
    page[0] = '*';
    long time = 0, (*work)(long *) = dlsym(dlopen("./used.so", RTLD_NOW), "work");
    CHECK(work && work(&time) == (strcmp(expected, "first") == 0 ? getpid() : getppid()));
    show(page, time);
    return 0;
}

static void run_often(const char *expected, int times) {
    for (int time = 0; time < times; time++) {
        pid_t child = fork_child();
        if (child == 0) {
            exec_self(expected);
        }
        CHECK(reap(child) == 0);
    }
}

int main(int count, char **arguments) {
    if (count > 1) {
        return run(arguments[1]);
    }
    install("current.so", "first");
    run_often("first", 5);
    install("next.so", "other");
    run_often("other", 2);
    midpoint();
    run_often("other", 2);
}
