/* The calls that are not made on a ring, and yet concern its mappings, its descriptor, or the way back from a shadow.
 */
#include "async/async.h"
#include <asm/stat.h>
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/resource.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <linux/shm.h>

enum { COMPLETIONS_OFFSET = 0x8000000, REQUESTS_OFFSET = 0x10000000, CLOSES_ONLY_AT_EXEC = 4 };

RARE struct ring *find_uring_by_file(u32 descriptor) {
    struct stat status;
    if (kernel(fstat, descriptor, &status) == 0) {
        FOR_EACH_RING(ring) {
            if (ring->kind == RING_URING && ring->device == status.st_dev && ring->inode == status.st_ino) {
                return ring;
            }
        }
    }
    return NULL;
}

struct ring *find_uring(u32 descriptor) {
    FOR_EACH_RING(ring) {
        if (ring->kind == RING_URING && ring->descriptor == descriptor) {
            return ring;
        }
    }
    return find_uring_by_file(descriptor);
}

static bool overlaps(u64 start, u64 end, u64 address, u64 bytes) {
    return address && address < end && start < address + bytes;
}

static bool has_no_view(const struct ring *ring) {
    return !ring->view_list[0].address && !ring->view_list[1].address;
}

/* Requests can outlive a ring's mappings and its descriptor, and nothing would then tell when they write. */
static void unmap_view(struct thread *thread, struct ring *ring, struct ring_view *view) {
    if (!view->real) {
        read_completions(thread, ring);
    }
    drop_view(ring, view);
    if (!main_view(ring) && ring->has_ledger && has_writing_request(ring)) {
        give_up_rings(thread);
    }
}

static void prepare_view(struct thread *thread, const struct call *call, struct ring *ring, struct ring_view *view,
                         bool is_covered) {
    u32 advice = call->number == __NR_madvise ? (u32)call->arguments[2] : MADV_REMOVE;
    if (is_covered && call->number == __NR_munmap && ring->kind == RING_URING) {
        unmap_view(thread, ring, view);
    } else if (is_covered && (advice == MADV_DONTFORK || advice == MADV_DOFORK)) {
        view->is_kept_from_children = advice == MADV_DONTFORK;
    } else if (advice != MADV_DONTDUMP) {
        give_up_rings(thread);
    }
}

static bool concerns(const struct ring *ring, u64 start, u64 end) {
    bool is_hit = overlaps(start, end, ring->requests, (u64)ring->request_count * ring->request_bytes);
    for (const struct ring_view *view = ring->view_list; view < ring->view_list + MAX_RING_VIEWS; view++) {
        is_hit |= overlaps(start, end, view->address, view->bytes) || overlaps(start, end, view->real, view->bytes);
    }
    return is_hit && ring->kind && !ring->is_closing;
}

static void prepare_range(struct thread *thread, const struct call *call, u64 start, u64 bytes) {
    u64 end = start + ALIGN_UP(bytes, PAGE_BYTES);
    FOR_EACH_RING(ring) {
        if (start % PAGE_BYTES || !concerns(ring, start, end)) {
            continue;
        }
        spin_lock(&rings.lock);
        spin_lock(&ring->lock);
        if (call->number != __NR_madvise &&
            overlaps(start, end, ring->requests, (u64)ring->request_count * ring->request_bytes)) {
            ring->requests = 0;
        }
        FOR_EACH_VIEW(view, ring) {
            if (overlaps(start, end, view->real, view->bytes)) {
                give_up_rings(thread);
            } else if (overlaps(start, end, view->address, view->bytes)) {
                prepare_view(thread, call, ring, view, start <= view->address && view->address + view->bytes <= end);
            }
        }
        STORE(ring->lock, 0);
        STORE(rings.lock, 0);
    }
}

static void prepare_closing(struct thread *thread, u32 first, u32 last) {
    FOR_EACH_RING(ring) {
        if (ring->kind != RING_URING || ring->descriptor < first || ring->descriptor > last || thread->is_guest) {
            continue;
        }
        spin_lock(&rings.lock);
        spin_lock(&ring->lock);
        if (has_no_view(ring)) {
            forget_ring(ring);
        } else {
            give_up_rings(thread);
        }
        STORE(ring->lock, 0);
        STORE(rings.lock, 0);
    }
}

static bool limits_memory(u32 resource) {
    return resource == RLIMIT_AS || resource == RLIMIT_DATA;
}

/* After such a call the agent might not be able to put a ring back. */
static bool bars_the_way_back(const struct call *call) {
    const u64 *a = call->arguments;
    switch (call->number) {
    case __NR_setrlimit:
        return limits_memory((u32)a[0]);
    case __NR_prlimit64:
        return a[2] && limits_memory((u32)a[1]);
    case __NR_mlockall:
        return a[0] & MCL_FUTURE;
    case __NR_prctl:
        return (u32)a[0] == PR_SET_SECCOMP;
    case __NR_seccomp:
        return (u32)a[0] <= SECCOMP_SET_MODE_FILTER;
    case __NR_unshare:
        return a[0] & CLONE_FILES;
    case __NR_shmat:
        return a[2] & SHM_REMAP;
    default:
        return false;
    }
}

OUT_OF_LINE void prepare_rings_for(struct thread *thread, const struct call *call) {
    const u64 *a = call->arguments;
    long number = call->number;
    if (number == __NR_munmap || number == __NR_mprotect || number == __NR_pkey_mprotect || number == __NR_madvise ||
        number == __NR_mremap || (number == __NR_mmap && a[3] & MAP_FIXED)) {
        prepare_range(thread, call, a[0], MAX(a[1], 1UL));
        if (number == __NR_mremap && a[3] & MREMAP_FIXED) {
            prepare_range(thread, call, a[4], a[2]);
        }
    } else if (call->row->flags & ROW_CLOSES_DESCRIPTOR) {
        u32 descriptor = (u32)a[call->row->descriptor_argument];
        prepare_closing(thread, descriptor, descriptor);
    } else if (number == __NR_close_range && !(a[2] & CLOSES_ONLY_AT_EXEC)) {
        prepare_closing(thread, (u32)a[0], (u32)a[1]);
    } else if (UNLIKELY(bars_the_way_back(call)) && !thread->is_guest) {
        give_up_rings(thread);
    }
    follow_rings(thread, false);
}

/* A new mapping could take the place of a ring that another thread is putting back. */
bool lock_address_space(void) {
    bool is_needed = LOAD(rings.shadows);
    if (is_needed) {
        spin_lock(&rings.lock);
    }
    return is_needed;
}

void unlock_address_space(bool is_locked) {
    if (is_locked) {
        STORE(rings.lock, 0);
    }
}

RARE void note_ring_mapping(const struct thread *thread, const struct call *call) {
    const u64 *a = call->arguments, offset = a[5], bytes = ALIGN_UP(a[1], PAGE_BYTES);
    bool is_of_file = call->number == __NR_mmap && !is_error(call->result) && !(a[3] & MAP_ANONYMOUS);
    struct ring *ring = is_of_file && offset <= REQUESTS_OFFSET ? find_uring_by_file((u32)a[4]) : NULL;
    if (!ring) {
        return;
    }
    spin_lock(&ring->lock);
    struct ring_view *view = &ring->view_list[offset == COMPLETIONS_OFFSET];
    bool is_usual = (u32)a[2] == (PROT_READ | PROT_WRITE) && (a[3] & MAP_TYPE) != MAP_PRIVATE;
    if (is_usual && offset == REQUESTS_OFFSET) {
        ring->requests = (u64)call->result;
    } else if (is_usual && offset % COMPLETIONS_OFFSET == 0 && !view->address && bytes <= MAX_RING_VIEW_BYTES) {
        *view = (struct ring_view){.address = (u64)call->result, .bytes = (u32)bytes, .offset = (u32)offset};
    } else {
        give_up_rings(thread);
    }
    STORE(ring->lock, 0);
}
