// Lets the kernel choose an IPv6 flow label, which setsockopt writes into its value.
#include "check.h"

#include <netinet/in.h>

#include <linux/in6.h>

int main(void) {
    struct in6_flowlabel_req request = {.flr_dst = IN6ADDR_LOOPBACK_INIT,
                                        .flr_action = IPV6_FL_A_GET,
                                        .flr_share = IPV6_FL_S_EXCL,
                                        .flr_flags = IPV6_FL_F_CREATE};
    int fd = socket(AF_INET6, SOCK_DGRAM, 0);
    require(setsockopt(fd, IPPROTO_IPV6, IPV6_FLOWLABEL_MGR, &request, sizeof request) == 0, "a flow label");
    CHECK(request.flr_label != 0);
    show("label", request.flr_label);
    midpoint();
}
