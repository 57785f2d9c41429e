// A service that fails as it starts, after the milliseconds that its second argument gives. With "crash" it writes to
// address zero, and with "forbidden" it makes a call that SystemCallFilter=@system-service does not allow.
#include <stdlib.h>
#include <string.h>
#include <sys/swap.h>
#include <unistd.h>

int main(int count, char **arguments) {
    if (count != 3) {
        return 2;
    }
    usleep(atoi(arguments[2]) * 1000);
    if (strcmp(arguments[1], "crash") == 0) {
        *(volatile int *)NULL = 1;
    }
    return swapoff("") == 0;
}
