// Lists interfaces with an ioctl that writes through a nested pointer.
#include "check.h"

#include <net/if.h>
#include <sys/ioctl.h>

int main(void) {
    struct ifreq interfaces[64] = {0};
    struct ifconf list = {.ifc_len = sizeof interfaces, .ifc_req = interfaces};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK(ioctl(fd, SIOCGIFCONF, &list) == 0 && list.ifc_len > 0);
    midpoint();
    CHECK(ioctl(fd, SIOCGIFFLAGS, &interfaces[0]) == 0 && (interfaces[0].ifr_flags & IFF_LOOPBACK));
    printf("%s of %zu\n", interfaces[0].ifr_name, list.ifc_len / sizeof interfaces[0]);
}
