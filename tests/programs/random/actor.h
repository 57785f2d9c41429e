// An actor is one thread that follows a random plan. Its choices come only from its seed, so a seed always gives the
// same plan. What it observes (races, times, ids, addresses) differs from run to run, and goes only into its digest.
#pragma once

#include "dice.h"

struct actor {
    struct dice dice;
    uint64_t digest;
    // How many levels of threads and processes it may still start.
    int levels;
    // Its own mapping and file, which no other thread touches.
    char *memory;
    long pages;
    int file;
};

typedef void action(struct actor *);

static inline uint64_t next_random(struct actor *actor) {
    return roll(&actor->dice);
}

static inline long choose(struct actor *actor, long bound) {
    return next_random(actor) % bound;
}

static inline void observe(struct actor *actor, uint64_t value) {
    actor->digest = fold(actor->digest, value);
}

// Takes steps until the plan ends, and returns the digest.
static uint64_t act(uint64_t seed, int levels, bool has_midpoint);
