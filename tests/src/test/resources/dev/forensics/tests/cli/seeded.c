// Prints 100 MiB computed from a random seed. On the way it creates a file and connects to a loopback port.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>

static int connect_to(int port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    return connect(socket(AF_INET, SOCK_STREAM, 0), &address, sizeof address);
}

int main(int count, char **arguments) {
    static uint64_t block[8192];
    uint64_t state;
    if (count != 2 || getrandom(&state, sizeof state, 0) != sizeof state || creat("side-effect", 0600) < 0 ||
        connect_to(atoi(arguments[1]))) {
        return 1;
    }
    for (size_t written = 0; written < 100 << 20; written += sizeof block) {
        for (size_t i = 0; i < sizeof block / sizeof *block; i++) {
            state = state * 6364136223846793005U + 1;
            block[i] = state ^ (state >> 31);
        }
        fwrite(block, 1, sizeof block, stdout);
    }
    return 0;
}
