// Moves memory into a pipe, duplicates it with tee, and moves it out again.
#include "check.h"

#include <sys/uio.h>

int main(void) {
    int first[2], second[2];
    char text[8] = {0};
    CHECK(pipe(first) == 0 && pipe2(second, O_CLOEXEC) == 0);
    CHECK(vmsplice(first[1], &(struct iovec){"spliced", 7}, 1, 0) == 7 && tee(first[0], second[1], 7, 0) == 7);
    midpoint();
    CHECK(vmsplice(second[0], &(struct iovec){text, 7}, 1, 0) == 7 && strcmp(text, "spliced") == 0);
    puts(text);
}
