// Has sendfile, copy_file_range and splice move data and advance offsets in memory.
#include "check.h"

#include <sys/sendfile.h>

int main(void) {
    int source = create_file("source", "abcdefghi"), target = create_file("target", ""), channel[2];
    off_t from = 0, to = 3;
    char text[10] = {0};
    CHECK(sendfile(target, source, &from, 3) == 3 && from == 3);
    CHECK(copy_file_range(source, &from, target, &to, 3, 0) == 3 && from == 6 && to == 6);
    CHECK(pipe(channel) == 0 && splice(source, &from, channel[1], NULL, 3, 0) == 3 && from == 9);
    midpoint();
    CHECK(splice(channel[0], NULL, target, &to, 3, 0) == 3 && to == 9);
    CHECK(pread(target, text, 9, 0) == 9 && strcmp(text, "abcdefghi") == 0);
    puts(text);
}
