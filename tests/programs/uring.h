// liburing for the test programs. Link with -luring.
#pragma once

#include "check.h"

#include <liburing.h>
#include <sys/utsname.h>

// Before Linux 6.10 a user of io_uring is only observed.
static inline void start_uring(struct io_uring *ring, unsigned entries, unsigned flags) {
    struct utsname kernel;
    int major, minor;
    CHECK(uname(&kernel) == 0 && sscanf(kernel.release, "%d.%d", &major, &minor) == 2);
    require(major * 100 + minor >= 610 && (errno = -io_uring_queue_init(entries, ring, flags)) == 0, "io_uring");
}

// Call it after the io_uring_prep function, which clears the entry.
static inline void label(struct io_uring_sqe *request, uint64_t key, unsigned flags) {
    request->user_data = key;
    request->flags |= flags;
}

#define REQUEST(ring, key, flags, operation, ...)                                                                      \
    ({                                                                                                                 \
        struct io_uring_sqe *request_ = io_uring_get_sqe(ring);                                                        \
        CHECK(request_);                                                                                               \
        io_uring_prep_##operation(request_, ##__VA_ARGS__);                                                            \
        label(request_, key, flags);                                                                                   \
        request_;                                                                                                      \
    })

struct completion {
    uint64_t user_data;
    int res;
    unsigned flags;
};

static inline struct completion take_completion(struct io_uring *ring) {
    struct io_uring_cqe *completion;
    CHECK(io_uring_submit(ring) >= 0 && io_uring_wait_cqe(ring, &completion) == 0);
    struct completion copy = {completion->user_data, completion->res, completion->flags};
    io_uring_cqe_seen(ring, completion);
    return copy;
}

// Takes so many completions, whose keys are small, and files their results by key.
static inline void collect(struct io_uring *ring, int count, int results[]) {
    while (count-- > 0) {
        struct completion completion = take_completion(ring);
        results[completion.user_data] = completion.res;
    }
}

#define PERFORM(ring, operation, ...) (REQUEST(ring, 0, 0, operation, __VA_ARGS__), take_completion(ring).res)
