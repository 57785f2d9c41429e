// Fills structures of a fixed size: uname and sysinfo.
#include "check.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

int main(void) {
    struct utsname name;
    struct sysinfo system;
    CHECK(uname(&name) == 0 && strcmp(name.sysname, "Linux") == 0);
    midpoint();
    CHECK(sysinfo(&system) == 0 && system.totalram > system.freeram);
    printf("%s up %ld free %lu\n", name.release, system.uptime, system.freeram);
}
