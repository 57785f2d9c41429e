// Reads the output of a shell pipeline.
#include "check.h"

int main(void) {
    FILE *output = popen("echo $$ | cat", "r");
    int shell = 0;
    CHECK(output);
    midpoint();
    CHECK(fscanf(output, "%d", &shell) == 1 && shell > 0 && pclose(output) == 0);
    CHECK(system("exit 3") == 3 << 8);
    show("shell", shell);
}
