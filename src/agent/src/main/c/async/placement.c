/*
 * Getting a copy, or the ring itself, to the address at which the program has mapped its ring.
 *
 * The kernel neither moves an io_uring nor maps one at a given address. It takes the highest gap that fits. So the
 * agent plugs the gaps above for a moment, and leaves it one place. Nothing else may change the address space
 * meanwhile.
 */
#include "async/async.h"
#include <asm/stat.h>
#include <linux/mman.h>
#include <linux/resource.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

enum {
    PLUG_FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
    PLUG_LIST_BYTES = RING_COPY_OFFSET - RING_PLUGS_OFFSET
};

struct plugs {
    u64 count;
    struct iovec list[PLUG_LIST_BYTES / sizeof(struct iovec) - 1];
};

static u64 plug_anywhere(u64 bytes) {
    return (u64)kernel(mmap, 0, bytes, PROT_NONE, PLUG_FLAGS, -1, 0);
}

static bool plug_at(u64 address, u64 bytes) {
    return (u64)kernel(mmap, address, bytes, PROT_NONE, PLUG_FLAGS | MAP_FIXED_NOREPLACE, -1, 0) == address;
}

static bool is_unlimited(unsigned resource) {
    struct limit limit;
    return kernel(prlimit64, 0, resource, 0, &limit) == 0 && limit.soft == RLIM64_INFINITY;
}

/* A seccomp filter must not let a ring be moved aside and then bar its way back. */
RARE bool may_move_rings(const struct thread *thread) {
    const u64 page = PAGE_BYTES, data = PROT_READ | PROT_WRITE, descriptor = 3;
    return agent_may(thread, mmap, 0, page, PROT_NONE, PLUG_FLAGS, -1UL) &&
           agent_may(thread, mmap, page, page, PROT_NONE, PLUG_FLAGS | MAP_FIXED_NOREPLACE, -1UL) &&
           agent_may(thread, mmap, page, page, data, PLUG_FLAGS | MAP_FIXED, -1UL) &&
           agent_may(thread, mmap, 0, page, data, MAP_SHARED, descriptor) &&
           agent_may(thread, mremap, page, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, 2 * page) &&
           agent_may(thread, mprotect, page, page, data) && agent_may(thread, munmap, page, page) &&
           agent_may(thread, fstat, descriptor, page);
}

/* Ledgers and plugs would count against limits. */
RARE bool has_room_for_rings(void) {
    return may_move_rings(this_thread()) && !local.locks_future && is_unlimited(RLIMIT_AS) && is_unlimited(RLIMIT_DATA);
}

/* In the legacy layout the kernel takes the lowest gap. */
RARE bool is_placement_possible(void) {
    if (!has_room_for_rings()) {
        return false;
    }
    const u64 plugs[] = {plug_anywhere(PAGE_BYTES), plug_anywhere(PAGE_BYTES)};
    for (unsigned i = 0; i < COUNT_OF(plugs); i++) {
        if (!is_error((long)plugs[i])) {
            kernel(munmap, plugs[i], PAGE_BYTES);
        }
    }
    return !is_error((long)plugs[0]) && plugs[1] < plugs[0];
}

static bool has_descriptor(const struct ring *ring) {
    struct stat status;
    return kernel(fstat, ring->descriptor, &status) == 0 && status.st_dev == ring->device &&
           status.st_ino == ring->inode;
}

static u64 map_uring(const struct ring *ring, const struct ring_view *view) {
    return (u64)kernel(mmap, 0, view->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, view->offset);
}

/* An AIO context moves, which leaves a hole and changes its id. An io_uring is mapped a second time. */
RARE bool map_real_ring(const struct ring *ring, struct ring_view *view) {
    u64 real = -EBADF;
    if (ring->kind == RING_AIO) {
        real = (u64)kernel(mremap, view->address, view->bytes, view->bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                           area_of(ring) + RING_CONTEXT_OFFSET);
    } else if (has_descriptor(ring) && kernel(madvise, view->address, view->bytes, MADV_POPULATE_READ) == 0) {
        /* That fails before Linux 6.10, where the recorder could not read the submission entries either. */
        real = map_uring(ring, view);
    }
    view->real = is_error((long)real) ? 0 : real;
    return view->real;
}

RARE bool copy_aside(const struct ring *ring, u64 address, u64 bytes) {
    u64 copy = area_of(ring) + RING_COPY_OFFSET;
    if ((u64)kernel(mmap, copy, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
        copy) {
        return false;
    }
    if (!read_program((void *)copy, address, bytes)) {
        kernel(munmap, copy, bytes);
        return false;
    }
    return true;
}

RARE bool move_copy_to(const struct ring *ring, u64 address, u64 bytes) {
    u64 copy = area_of(ring) + RING_COPY_OFFSET;
    if ((u64)kernel(mremap, copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, address) != address) {
        kernel(munmap, copy, bytes);
        return false;
    }
    return true;
}

/* False if the kernel would still prefer another place. */
static bool plug_gaps_above(struct plugs *plugs, u64 address, u64 bytes) {
    /* A gap that is too small by itself would add to the hole. */
    if (plug_at(address + bytes, PAGE_BYTES)) {
        plugs->list[plugs->count++] = (struct iovec){address + bytes, PAGE_BYTES};
    }
    while (plugs->count < COUNT_OF(plugs->list)) {
        u64 start = plug_anywhere(bytes), end = start + bytes;
        if (is_error((long)start)) {
            return false;
        }
        if (start < address) {
            kernel(munmap, start, bytes);
            return true;
        }
        for (u64 step = bytes; step >= bytes;) {
            bool fits = step < start - address && plug_at(start - step, step);
            start -= fits ? step : 0;
            step = fits ? step * 2 : step / 2;
        }
        plugs->list[plugs->count++] = (struct iovec){start, end - start};
    }
    return false;
}

/* The copy is ready to fill the hole again. */
static bool replace_shadow(const struct ring *ring, const struct ring_view *view) {
    if (!copy_aside(ring, view->address, view->bytes)) {
        return false;
    }
    kernel(munmap, view->address, view->bytes);
    u64 placed = map_uring(ring, view);
    if (placed == view->address) {
        kernel(munmap, area_of(ring) + RING_COPY_OFFSET, view->bytes);
        return true;
    }
    if (!is_error((long)placed)) {
        kernel(munmap, placed, view->bytes);
    }
    move_copy_to(ring, view->address, view->bytes);
    return false;
}

RARE bool put_uring_back(const struct ring *ring, const struct ring_view *view) {
    struct plugs *plugs = (struct plugs *)(area_of(ring) + RING_PLUGS_OFFSET);
    if (!has_descriptor(ring) ||
        is_error(kernel(mmap, plugs, sizeof *plugs, PROT_READ | PROT_WRITE, PLUG_FLAGS | MAP_FIXED, -1, 0))) {
        return false;
    }
    bool is_back = plug_gaps_above(plugs, view->address, view->bytes) && replace_shadow(ring, view);
    for (const struct iovec *plug = plugs->list; plug < plugs->list + plugs->count; plug++) {
        kernel(munmap, plug->base, plug->length);
    }
    kernel(munmap, plugs, sizeof *plugs);
    if (is_back) {
        kernel(munmap, view->real, view->bytes);
    }
    return is_back;
}
