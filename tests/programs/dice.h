// Seeded choices, and digests of what a thread saw.
#pragma once

#include "check.h"

struct dice {
    uint64_t state;
};

// SplitMix64.
static inline uint64_t roll(struct dice *dice) {
    uint64_t value = dice->state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static inline uint64_t fold(uint64_t digest, uint64_t value) {
    digest = (digest ^ value) * 0x100000001b3;
    return digest ^ digest >> 29;
}

// Avoids stdio, whose buffer a fork from another thread could copy.
static inline void print_digest(uint64_t seed, uint64_t value) {
    char line[64];
    int length = snprintf(line, sizeof line, "actor %016lx saw %016lx\n", seed, value);
    CHECK(TEMP_FAILURE_RETRY(write(STDOUT_FILENO, line, length)) == length);
}

static inline uint64_t seed_argument(int argc, char **argv) {
    char *end = NULL;
    uint64_t seed = argc == 2 ? strtoull(argv[1], &end, 10) : 0;
    if (!end || end == argv[1] || *end) {
        fprintf(stderr, "usage: %s SEED (a whole number)\n", program_invocation_short_name);
        exit(2);
    }
    return seed;
}
