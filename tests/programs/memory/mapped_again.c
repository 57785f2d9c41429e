// Maps one old file again and again, as a web server does, and sees each change that is made in between.
#include "check.h"

#include <sys/stat.h>

// Backdated, as a file is that has been served for a while.
static void set_content(const char *text, time_t modified) {
    int fd = open("page", O_WRONLY | O_CREAT, 0600);
    const struct timespec times[] = {{modified, 0}, {modified, 0}};
    CHECK(write(fd, text, strlen(text)) == (long)strlen(text) && futimens(fd, times) == 0 && close(fd) == 0);
}

static void serve(const char *expected, int times) {
    for (int time = 0; time < times; time++) {
        int fd = open("page", O_RDONLY);
        char *view = mmap(NULL, PAGE, PROT_READ, time % 8 < 4 ? MAP_SHARED : MAP_PRIVATE, fd, 0);
        CHECK(view != MAP_FAILED && close(fd) == 0 && strcmp(view, expected) == 0);
        puts(view);
        // Every other one stays, so that the addresses differ.
        CHECK(time % 2 || munmap(view, PAGE) == 0);
    }
}

int main(void) {
    set_content("first", 1000);
    serve("first", 8);
    midpoint();
    serve("first", 8);
    CHECK(unlink("page") == 0);
    set_content("other", 1000);
    serve("other", 8);
    set_content("third", 1000);
    serve("third", 8);
}
