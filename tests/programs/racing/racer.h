// A racer is one thread that follows a seeded plan over memory that all racers share.
#pragma once

#include "dice.h"
#include "shared_object.h"

enum { MAX_WORKERS = 4, FIELD_PAGES = 8, FIELD_SIZE = FIELD_PAGES * PAGE };

// How a counter is raised. The first three can lose updates.
enum update { PLAIN, ACROSS_COMPUTING, ACROSS_CALL, ATOMIC, LOCKED, UPDATES };

struct board {
    // Anybody writes anything here, at any time.
    char field[FIELD_SIZE];
    struct {
        _Alignas(PAGE) volatile long value;
    } counters[UPDATES];
    long attempts[UPDATES];
    pthread_mutex_t mutex;
    _Alignas(PAGE) int arrivals;
    pid_t pids[MAX_WORKERS];
    struct timespec naps[MAX_WORKERS];
};

struct racer {
    struct dice dice;
    uint64_t digest;
    int worker;
    // With a second thread in its process, the views must stay where they are.
    bool has_company;
    long attempts[UPDATES];
};

typedef void action(struct racer *);

static int workers;
// The table is large, and almost never written.
static struct shared_object board_object, table_object;

static inline struct board *board(void) {
    return (struct board *)board_object.view;
}

static inline long pick(struct racer *racer, long bound) {
    return roll(&racer->dice) % bound;
}

static inline void see(struct racer *racer, uint64_t value) {
    racer->digest = fold(racer->digest, value);
}

static inline volatile uint64_t *first_word(long page) {
    return (volatile uint64_t *)(board()->field + page * PAGE);
}

// A place for `size` bytes in the field. Every other one lies across a page boundary.
static inline char *pick_place(struct racer *racer, long size) {
    long at = pick(racer, 2) ? (1 + pick(racer, FIELD_PAGES - 1)) * PAGE - 1 - pick(racer, size - 1)
                             : pick(racer, FIELD_PAGES) * PAGE;
    return board()->field + (at < 0 ? 0 : at > FIELD_SIZE - size ? FIELD_SIZE - size : at);
}

// No call and no shared memory, for about that long at 3 GHz.
static NOINLINE void compute_for(struct racer *racer, long microseconds) {
    static __thread uint64_t notes[2 * PAGE / sizeof(uint64_t)];
    uint64_t value = racer->digest;
    for (long i = 0; i < microseconds * 400; i++) {
        value = fold(value, i);
        notes[i % (sizeof notes / sizeof *notes)] += value;
    }
    see(racer, value + notes[0]);
}

// From 20 microseconds to 5 ms.
static inline void compute(struct racer *racer) {
    compute_for(racer, 20 << pick(racer, 9));
}
