// The least that a test program needs of io_uring: one request at a time.
#pragma once

#include "check.h"

#include <linux/io_uring.h>

struct ring {
    int fd;
    struct io_uring_params parameters;
    char *queues;
    struct io_uring_sqe *requests;
};

static inline bool open_ring(struct ring *ring) {
    *ring = (struct ring){0};
    if ((ring->fd = syscall(SYS_io_uring_setup, 4, &ring->parameters)) < 0) {
        return false;
    }
    ring->queues = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, IORING_OFF_SQ_RING);
    ring->requests = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, IORING_OFF_SQES);
    CHECK(ring->queues != MAP_FAILED && ring->requests != MAP_FAILED);
    return true;
}

static inline unsigned *ring_word(const struct ring *ring, unsigned offset) {
    return (unsigned *)(ring->queues + offset);
}

static inline void submit(struct ring *ring, struct io_uring_sqe request) {
    ring->requests[0] = request;
    __atomic_add_fetch(ring_word(ring, ring->parameters.sq_off.tail), 1, __ATOMIC_SEQ_CST);
    CHECK(syscall(SYS_io_uring_enter, ring->fd, 1, 0, 0, NULL, 0) == 1);
}

// Fails on EINTR, since no signal is expected.
static inline int await_result(struct ring *ring) {
    const struct io_cqring_offsets *at = &ring->parameters.cq_off;
    while (__atomic_load_n(ring_word(ring, at->tail), __ATOMIC_ACQUIRE) == *ring_word(ring, at->head)) {
        CHECK(syscall(SYS_io_uring_enter, ring->fd, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 0);
    }
    unsigned place = *ring_word(ring, at->head) & *ring_word(ring, at->ring_mask);
    int result = ((struct io_uring_cqe *)(ring->queues + at->cqes))[place].res;
    __atomic_add_fetch(ring_word(ring, at->head), 1, __ATOMIC_SEQ_CST);
    return result;
}

static inline struct io_uring_sqe read_request(int fd, void *buffer, unsigned bytes) {
    return (struct io_uring_sqe){
        .opcode = IORING_OP_READ, .fd = fd, .addr = (uintptr_t)buffer, .len = bytes, .off = -1};
}
