/* mlockall locks the program's memory, and only that counts against RLIMIT_MEMLOCK. */
#include "memory/memory.h"
#include "calls/calls.h"
#include <linux/mman.h>
#include <linux/resource.h>

/* Below the usual vm.mmap_min_addr, the probe for mappings would fail. */
#define LOWEST_ADDRESS 0x10000UL

/* Without a type the mapping cannot be made, but the kernel looks for an overlap first. */
static bool has_mapping(u64 start, u64 end) {
    return kernel(mmap, start, end - start, PROT_NONE, MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == -EEXIST;
}

static bool has_trampolines(u64 start, u64 end) {
    for (u32 index = 0; index < MAX_TRAMPOLINE_AREAS && local.trampoline_areas[index]; index++) {
        if (start < local.trampoline_areas[index] + TRAMPOLINE_AREA_BYTES && end > local.trampoline_areas[index]) {
            return true;
        }
    }
    return false;
}

enum walk { COUNT = -1, LOCK = 0, LOCK_ON_FAULT = MLOCK_ONFAULT };

/* Finds the mappings by halving, since /proc may be out of reach. Returns their size. */
static u64 walk_range(u64 start, u64 end, enum walk walk) {
    if (!has_mapping(start, end)) {
        return 0;
    }
    /* mlock2 stops at a page that it cannot fill, where mlockall goes on. */
    if (!has_trampolines(start, end) && kernel(msync, start, end - start, MS_ASYNC) == 0 &&
        (walk == COUNT || kernel(mlock2, start, end - start, walk) == 0)) {
        return end - start;
    }
    u64 middle = start + (end - start) / PAGE_BYTES / 2 * PAGE_BYTES;
    return middle == start ? 0 : walk_range(start, middle, walk) + walk_range(middle, end, walk);
}

static u64 walk_program(enum walk walk) {
    return walk_range(LOWEST_ADDRESS, AGENT_START, walk) + walk_range(AGENT_END, USER_ADDRESS_LIMIT, walk);
}

/* The kernel has compared the limit with the whole address space, the agent's part included. */
static long lock_piecemeal(u64 flags) {
    struct limit limit = {0};
    kernel(prlimit64, 0, RLIMIT_MEMLOCK, 0, &limit);
    if (walk_program(COUNT) > limit.soft) {
        return -ENOMEM;
    }
    kernel(munlockall);
    walk_program(flags & MCL_ONFAULT ? LOCK_ON_FAULT : LOCK);
    return flags & MCL_FUTURE ? kernel(mlockall, flags & ~(u64)MCL_CURRENT) : 0;
}

/* Also munlockall. */
RARE void lock_all(struct thread *thread, struct call *call) {
    u64 flags = call->number == __NR_mlockall ? (u32)call->arguments[0] : 0;
    long result = pass_to_kernel(call);
    if (result == -ENOMEM) {
        result = lock_piecemeal(flags);
    } else if (result == 0 && flags & MCL_CURRENT) {
        unlock_own_memory();
    }
    if (result == 0) {
        local.locks_future = (flags & MCL_FUTURE) != 0;
    }
    finish_call(thread, call, result);
}
