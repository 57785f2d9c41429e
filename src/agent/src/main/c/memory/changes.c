/* Calls that change the address space. Replay repeats the change that is logged here, not the call. */
#include "memory/memory.h"
#include "calls/calls.h"
#include "log/log.h"
#include "memory/inspection.h"
#include "requests/requests.h"
#include "token/token.h"
#include <linux/mman.h>
#include <linux/shm.h>

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24
#endif
#ifndef MAP_DROPPABLE
#define MAP_DROPPABLE 8
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

static void log_change(struct thread *thread, enum space_change change, u64 address, u64 bytes, u64 a, u64 b, u64 c) {
    forget_writable(address, change == SPACE_DETACH ? ~0UL : bytes);
    LOG_WORDS(thread, EVENT_ADDRESS_SPACE, change, address, ALIGN_UP(bytes, PAGE_BYTES), a, b, c);
}

/* The recorder adds what the mapping holds, and rewrites its code, before the program can touch it. */
static void report_mapping(struct thread *thread, u64 address, u64 bytes) {
    forget_writable(address, bytes);
    if (thread->mode == MODE_HOLDER) {
        expect_large_event(thread, bytes);
        ask_recorder(thread, REQUEST_MAPPED, address, ALIGN_UP(bytes, PAGE_BYTES), -1UL);
    }
}

static void note_generated_code(u64 protection) {
    if (protection & PROT_EXEC && settings.traps_generated_code && !local.has_unscanned_code) {
        local.has_unscanned_code = 1;
    }
}

static bool touches_agent(u64 address, u64 bytes) {
    return address < AGENT_END && bytes > 0 && (address >= AGENT_START || bytes > AGENT_START - address);
}

static void map(struct thread *thread, struct call *call) {
    u64 *a = call->arguments;
    if (touches_agent(a[0], a[1])) {
        if (a[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
            return finish_call(thread, call, -ENOMEM);
        }
        a[0] = 0;
    }
    finish_call(thread, call, map_with_merging(thread, call));
    if (is_error(call->result)) {
        return;
    }
    bool is_anonymous = a[3] & MAP_ANONYMOUS;
    log_change(thread, SPACE_MAP, (u64)call->result, a[1], a[2], a[3] & MAP_GROWSDOWN, 0);
    if (is_anonymous) {
        note_generated_code(a[2]);
        if ((a[3] & MAP_TYPE) == MAP_PRIVATE && !(a[3] & (MAP_GROWSDOWN | MAP_STACK | MAP_HUGETLB))) {
            inspect_new_code(thread, (u64)call->result, a[1], (u32)a[2]);
        }
    } else if (a[2] & PROT_WRITE && !(a[3] & MAP_DENYWRITE)) {
        /* The dynamic linker sets that flag, and maps nothing beyond the end of a file. */
        note_writable_file();
    }
    if (!is_anonymous && thread->mode == MODE_HOLDER) {
        report_file_mapping(thread, call);
    } else if ((a[3] & MAP_TYPE) != MAP_PRIVATE) {
        report_mapping(thread, (u64)call->result, a[1]);
    }
    if ((a[3] & MAP_TYPE) != MAP_PRIVATE && (a[3] & MAP_TYPE) != MAP_DROPPABLE) {
        note_shared_mapping(thread, is_anonymous ? -1 : (int)a[4]);
    }
}

static void remap(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    finish_call(thread, call, remap_with_merging(thread, call));
    if (is_error(call->result)) {
        return;
    }
    u64 old_bytes = ALIGN_UP(a[1], PAGE_BYTES), new_bytes = ALIGN_UP(a[2], PAGE_BYTES);
    log_change(thread, SPACE_MOVE, a[0], old_bytes, (u64)call->result, new_bytes, a[3] & MREMAP_DONTUNMAP);
    forget_writable((u64)call->result, new_bytes);
    if (new_bytes > old_bytes) {
        report_mapping(thread, (u64)call->result + old_bytes, new_bytes - old_bytes);
    }
}

static void move_break(struct thread *thread, struct call *call) {
    u64 old_end = ALIGN_UP(local.program_break, PAGE_BYTES);
    if (call->arguments[0] > old_end) {
        untrack_around(thread, old_end, 0);
    }
    finish_call(thread, call, pass_to_kernel(call));
    u64 new_end = ALIGN_UP((u64)call->result, PAGE_BYTES);
    local.program_break = (u64)call->result;
    if (new_end > old_end) {
        log_change(thread, SPACE_MAP, old_end, new_end - old_end, PROT_READ | PROT_WRITE, 0, 0);
    } else if (new_end < old_end) {
        log_change(thread, SPACE_UNMAP, new_end, old_end - new_end, 0, 0, 0);
    }
}

static bool is_freed(long result) {
    return result == 0 || result == -ENOMEM;
}

/* The kernel stops at the first mapping that cannot be freed, such as a file's, and does not say where that was. */
static u64 freeable_bytes(u64 address, u64 bytes) {
    u64 good = 0, bad = ALIGN_UP(bytes, PAGE_BYTES) / PAGE_BYTES;
    while (good + 1 < bad) {
        u64 pages = good + (bad - good) / 2;
        *(is_freed(kernel(madvise, address, pages * PAGE_BYTES, MADV_FREE)) ? &good : &bad) = pages;
    }
    return good * PAGE_BYTES;
}

/* Freed pages would keep their content for an unknown time, so they are dropped at once. */
static void free_pages(struct thread *thread, struct call *call) {
    u64 address = call->arguments[0], bytes = call->arguments[1];
    finish_call(thread, call, pass_to_kernel(call));
    bytes = is_freed(call->result) ? bytes : freeable_bytes(address, bytes);
    if (bytes && is_freed(kernel(madvise, address, bytes, MADV_DONTNEED))) {
        log_change(thread, SPACE_DISCARD, address, bytes, 0, 0, 0);
    }
}

static void advise(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    if ((u32)a[2] == MADV_FREE) {
        return free_pages(thread, call);
    }
    /* The kernel collapses no protected pages, and would try for ever to put a guard where a file's page has a mark. */
    if ((u32)a[2] == MADV_COLLAPSE || (u32)a[2] == MADV_GUARD_INSTALL) {
        untrack(thread, a[0], a[1]);
    }
    finish_call(thread, call, pass_to_kernel(call));
    /* ENOMEM reports a hole, after the rest has been done. */
    if (call->result != 0 && call->result != -ENOMEM) {
        return;
    }
    if ((u32)a[2] == MADV_DONTNEED || (u32)a[2] == MADV_DONTNEED_LOCKED) {
        log_change(thread, SPACE_DISCARD, a[0], a[1], 0, 0, 0);
    } else if ((u32)a[2] == MADV_GUARD_INSTALL) {
        /* Replay needs no guard, since the stream says where each fault comes. */
        local.has_guard_regions = 1;
        log_change(thread, SPACE_DISCARD, a[0], a[1], 0, 0, 0);
    } else if ((u32)a[2] == MADV_REMOVE) {
        log_change(thread, SPACE_ZERO, a[0], a[1], 0, 0, 0);
    } else if ((u32)a[2] != MADV_COLLAPSE) {
        local.uses_fork_advice = 1;
    }
}

static void attach_segment(struct thread *thread, struct call *call) {
    struct shmid64_ds segment;
    finish_call(thread, call, pass_to_kernel(call));
    if (!is_error(call->result) && kernel(shmctl, call->arguments[0], IPC_STAT, &segment) == 0) {
        report_mapping(thread, (u64)call->result, segment.shm_segsz);
        note_shared_segment(thread, (u32)call->arguments[0]);
    }
}

/* For a call that may allocate a protection key, as mprotect does for memory that can only be executed. */
long change_key_rights(struct thread *thread, const struct call *call) {
    long result = pass_to_kernel(call);
    forget_saved_vectors(thread);
    return result;
}

static void make_change(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    switch (call->number) {
    case __NR_mmap:
        return map(thread, call);
    case __NR_mremap:
        return remap(thread, call);
    case __NR_brk:
        return move_break(thread, call);
    case __NR_shmat:
        return attach_segment(thread, call);
    case __NR_shmdt:
        finish_call(thread, call, pass_to_kernel(call));
        if (call->result == 0) {
            log_change(thread, SPACE_DETACH, a[0], 0, 0, 0, 0);
        }
        return;
    }
    if (touches_agent(a[0], a[1])) {
        return finish_call(thread, call, -EINVAL);
    }
    if (call->number == __NR_madvise) {
        return advise(thread, call);
    }
    if (call->number != __NR_munmap) {
        untrack_at_ends(thread, a[0], a[1]);
    }
    finish_call(thread, call, change_key_rights(thread, call));
    if (call->number == __NR_munmap) {
        if (call->result == 0) {
            log_change(thread, SPACE_UNMAP, a[0], a[1], 0, 0, 0);
        }
    } else if (call->result == 0 || call->result == -ENOMEM) {
        log_change(thread, SPACE_PROTECT, a[0], a[1], a[2], (u64)-call->result, 0);
        note_generated_code(a[2]);
        if (call->result == 0 && call->number == __NR_mprotect) {
            inspect_if_anonymous(thread, a[0], a[1], (u32)a[2]);
        }
    }
}

void change_memory(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    make_change(thread, call);
    if (call->number == __NR_shmat) {
        note_remapped_range(0, a[2] & SHM_REMAP ? ~0UL : 0);
    } else if (call->number != __NR_brk && (call->number != __NR_mmap || a[3] & MAP_FIXED)) {
        note_remapped_range(a[0], call->number == __NR_shmdt ? 0 : a[1]);
    }
    if (call->number == __NR_mremap && a[3] & MREMAP_FIXED) {
        note_remapped_range(a[4], a[2]);
    }
}
