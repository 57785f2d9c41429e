// Actions on memory, files, pipes and clocks.
#pragma once

#include "actor.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <x86intrin.h>

enum { MAX_PAGES = 32, FILE_SIZE = 4 * PAGE };

// For some seeds this is shared with forked children, and for the others only among threads.
static volatile long *counters;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long locked_total;

static char *choose_page(struct actor *actor) {
    return actor->memory + choose(actor, actor->pages) * PAGE;
}

static void touch_memory(struct actor *actor) {
    for (int i = 0; i < 8; i++) {
        uint64_t *word = (uint64_t *)choose_page(actor);
        word += choose(actor, 8);
        observe(actor, *word);
        *word = actor->digest;
    }
}

static void resize_memory(struct actor *actor) {
    long pages = 1 + choose(actor, MAX_PAGES);
    char first = actor->memory[0];
    actor->memory = mremap(actor->memory, actor->pages * PAGE, pages * PAGE, MREMAP_MAYMOVE);
    CHECK(actor->memory != MAP_FAILED && actor->memory[0] == first);
    actor->pages = pages;
    observe(actor, (uintptr_t)actor->memory);
}

static void discard_page(struct actor *actor) {
    char *page = choose_page(actor);
    bool lazily = choose(actor, 2);
    CHECK(madvise(page, PAGE, lazily ? MADV_FREE : MADV_DONTNEED) == 0 && (lazily || page[0] == 0));
    observe(actor, digest(page, 64));
    // A write makes the content stable again.
    page[0] = 1;
}

static void allocate(struct actor *actor) {
    long size = 1 + choose(actor, 400000);
    volatile char *block = malloc(size);
    CHECK(block);
    block[size - 1] = 1;
    observe(actor, (uintptr_t)block);
    free((void *)block);
}

static void run_generated_code(struct actor *actor) {
    // mov $COUNT, %ecx; xor %eax, %eax; again: add %rcx, %rax; dec %ecx; jne again; ret
    unsigned char code[] = {0xb9, 0, 0, 0, 0, 0x31, 0xc0, 0x48, 0x01, 0xc8, 0xff, 0xc9, 0x75, 0xf9, 0xc3};
    long count = 1 + choose(actor, 200000);
    memcpy(code + 1, &count, 4);
    long (*sum)(void) = map_code(code, sizeof code);
    CHECK(sum() == count * (count + 1) / 2 && munmap(sum, PAGE) == 0);
}

static void race(struct actor *actor) {
    volatile long *counter = &counters[choose(actor, 4)];
    for (long left = choose(actor, 100000); left > 0; left--) {
        *counter = *counter + 1;
    }
    long value = *counter;
    if (choose(actor, 2)) {
        sched_yield();
    }
    *counter = value + 1;
    observe(actor, value);
}

static void take_lock(struct actor *actor) {
    CHECK(pthread_mutex_lock(&lock) == 0);
    long before = locked_total;
    usleep(choose(actor, 100));
    CHECK(locked_total++ == before && pthread_mutex_unlock(&lock) == 0);
    observe(actor, before);
}

static void write_file(struct actor *actor) {
    long size = 1 + choose(actor, PAGE), offset = choose(actor, FILE_SIZE - size);
    CHECK(pwrite(actor->file, choose_page(actor), size, offset) == size);
}

static void read_file(struct actor *actor) {
    char head[16], *page = choose_page(actor);
    long size = choose(actor, PAGE);
    struct iovec parts[] = {{head, sizeof head}, {page, size}};
    CHECK(preadv(actor->file, parts, 2, choose(actor, 2 * PAGE)) == (long)sizeof head + size);
    observe(actor, digest(head, sizeof head) + digest(page, size));
}

static void map_file(struct actor *actor) {
    char *view = map_memory(FILE_SIZE, choose(actor, 2) ? MAP_SHARED : MAP_PRIVATE, actor->file);
    long offset = choose(actor, FILE_SIZE - 8);
    observe(actor, view[offset]);
    CHECK(pwrite(actor->file, &actor->digest, 8, offset) == 8 && memcmp(view + offset, &actor->digest, 8) == 0);
    view[choose(actor, FILE_SIZE)]++;
    observe(actor, digest(view, FILE_SIZE));
    CHECK(munmap(view, FILE_SIZE) == 0);
}

static void pass_through_channel(struct actor *actor) {
    int ends[2];
    char copy[PAGE], *page = choose_page(actor);
    long size = 1 + choose(actor, PAGE);
    CHECK((choose(actor, 2) ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
    CHECK(write(ends[1], page, size) == size);
    CHECK(TEMP_FAILURE_RETRY(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1)) == 1);
    CHECK(read(ends[0], copy, sizeof copy) == size && memcmp(copy, page, size) == 0);
    observe(actor, ends[0]);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
}

static void look_outside(struct actor *actor) {
    uint64_t noise;
    fill_random(&noise, sizeof noise);
    observe(actor, noise + clock_ns(CLOCK_REALTIME) + __rdtsc() + sched_getcpu() + gettid());
}

static void nap(struct actor *actor) {
    struct timespec left = {0, 0};
    observe(actor, nanosleep(&(struct timespec){0, choose(actor, 500000)}, &left));
    observe(actor, left.tv_nsec);
}
