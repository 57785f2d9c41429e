// Takes random bytes from getrandom, getentropy and /dev/urandom.
#include "check.h"

#include <sys/random.h>

int main(void) {
    long first[4] = {0}, second[4] = {0}, third[4] = {0};
    CHECK(getrandom(first, sizeof first, 0) == sizeof first);
    midpoint();
    CHECK(getentropy(second, sizeof second) == 0);
    CHECK(read(open("/dev/urandom", O_RDONLY), third, sizeof third) == sizeof third);
    CHECK(first[3] != second[3] && second[3] != third[3]);
    printf("%lx %lx %lx\n", first[3], second[3], third[3]);
}
