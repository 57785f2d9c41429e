// Writes to both standard streams, and finds standard input empty.
#include "check.h"

int main(void) {
    char byte;
    CHECK(read(STDIN_FILENO, &byte, 1) == 0);
    CHECK(puts("hello") >= 0);
    midpoint();
    CHECK(fputs("to stderr\n", stderr) >= 0);
    CHECK(puts("goodbye") >= 0);
}
