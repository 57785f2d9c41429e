// An actor is one thread that follows a random plan. Its choices come only from its seed, so a seed always gives the
// same plan. What it observes (races, times, ids, addresses) differs from run to run, and goes only into its digest.
#pragma once

#include "check.h"

struct actor {
    uint64_t random_state;
    uint64_t digest;
    // How many levels of threads and processes it may still start.
    int levels;
    // Its own mapping and file, which no other thread touches.
    char *memory;
    long pages;
    int file;
};

typedef void action(struct actor *);

// SplitMix64.
static inline uint64_t next_random(struct actor *actor) {
    uint64_t value = actor->random_state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static inline long choose(struct actor *actor, long bound) {
    return next_random(actor) % bound;
}

static inline void observe(struct actor *actor, uint64_t value) {
    actor->digest = (actor->digest ^ value) * 0x100000001b3;
    actor->digest ^= actor->digest >> 29;
}

// Takes steps until the plan ends, and returns the digest.
static uint64_t act(uint64_t seed, int levels, bool has_midpoint);
