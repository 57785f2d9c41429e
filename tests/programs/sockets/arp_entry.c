// Asks for a neighbour's hardware address, as Squid does for each client.
#include "check.h"

#include <net/if_arp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

int main(void) {
    struct arpreq entry = {.arp_dev = "lo"};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    memcpy(&entry.arp_pa, &address, sizeof address);
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    int result = ioctl(fd, SIOCGARP, &entry);
    CHECK(result == 0 || errno == ENXIO);
    midpoint();
    printf("%d, flags %d\n", result, entry.arp_flags);
}
