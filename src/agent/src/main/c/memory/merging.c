/*
 * Lets mappings merge as they would without write tracking.
 *
 * The kernel merges no new mapping with a tracked one, and once both have pages they stay apart for good. So before a
 * new mapping is touched, the recorder stops tracking the edges of its neighbours. The mapping merges with those, and
 * the seams close when the recorder next tracks the whole. Until then, more mappings in that place cost no request.
 */
#include "memory/memory.h"
#include "calls/calls.h"
#include "requests/requests.h"
#include <linux/mman.h>

#define tracked (agent_data.tracked)

/* For an answer whose lack the program could notice. */
#define INSISTENCE_NS (400 * MILLISECOND_NS)

static bool may_have_seams;
/* Mappings may since be apart for good, as when the recorder was silent or another thread ran on during a request. */
static bool has_met_tracking;
static u64 last_request_ns, burst_requests;

static void expect_seams(void) {
    if (!LOAD(may_have_seams)) {
        STORE(may_have_seams, true);
    }
}

/* A guest stays out, since it may be killed in its call. */
void begin_mapping_call(struct thread *thread) {
    if (!thread->is_guest) {
        ADD(tracked.mapping_calls, 1);
    }
    /* Any answer comes after the list has grown. */
    bool is_growing = LOAD(tracked.is_growing);
    if (is_growing && ask_recorder(thread, REQUEST_CLOSE_SEAMS, 0, 0, 0) == ANSWER_NONE) {
        STORE(tracked.is_growing, 0);
    }
    if (!LOAD(has_met_tracking) && (is_growing || LOAD(tracked.count))) {
        STORE(has_met_tracking, true);
    }
}

void end_mapping_call(const struct thread *thread) {
    if (!thread->is_guest) {
        ADD(tracked.mapping_calls, -1U);
    }
}

static u32 bound_count(void) {
    return MIN(LOAD(tracked.count), (u32)MAX_TRACKED_BOUNDS);
}

/* Odd inside a tracked range, and at its end. */
static u32 first_bound_from(u64 address) {
    u32 low = 0, high = bound_count();
    while (low < high) {
        u32 middle = (low + high) / 2;
        if (tracked.bounds[middle] < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool has_bound_between(u64 start, u64 end) {
    u32 bound = first_bound_from(start);
    return bound < bound_count() && tracked.bounds[bound] <= end;
}

static bool touches_tracked(u64 start, u64 bytes) {
    return first_bound_from(start) % 2 || has_bound_between(start, start + ALIGN_UP(bytes, PAGE_BYTES));
}

/*
 * One thread's request makes seams in the mappings of others, which must not happen while one of them is being moved.
 * Only threads that run free can meet here. A guest stays out, since it may be killed with the lock.
 */
static bool lock_seams(const struct thread *thread) {
    if (thread->is_guest || LOAD(local.seam_lock) == thread->index + 1) {
        return false;
    }
    for (u32 owner; !SWAP_IF(local.seam_lock, 0, thread->index + 1);) {
        if ((owner = LOAD(local.seam_lock))) {
            sleep_on(&local.seam_lock, owner, MILLISECOND_NS);
        }
    }
    return true;
}

static void unlock_seams(bool was_locked) {
    if (was_locked) {
        STORE(local.seam_lock, 0);
    }
    if (was_locked && local.live_threads > 1) {
        wake_sleepers(&local.seam_lock, 1);
    }
}

/* An unanswered request leaves a seam for good. A few are better than a stall, but thousands could use up the mappings.
 */
static bool is_in_burst(struct thread *thread) {
    enum { LONGEST_BREAK_NS = 5 * MILLISECOND_NS, HARMLESS_REQUESTS = 64 };
    burst_requests = monotonic_ns(thread) - last_request_ns > LONGEST_BREAK_NS ? 1 : burst_requests + 1;
    return burst_requests > HARMLESS_REQUESTS;
}

/* A recorder that is dead has taken its tracking with it. One that comes back writes the list again. */
static void ask(struct thread *thread, enum request request, u64 start, u64 bytes) {
    bool was_locked = lock_seams(thread), insists = request == REQUEST_UNTRACK && is_in_burst(thread);
    bytes = ALIGN_UP(bytes, PAGE_BYTES);
    enum answer answer = insists ? insist_on_answer(thread, INSISTENCE_NS, request, start, bytes)
                                 : ask_recorder(thread, request, start, bytes, 0);
    if (answer == ANSWER_NONE && (insists || is_recorder_away())) {
        STORE(tracked.count, 0);
    }
    last_request_ns = monotonic_ns(thread);
    unlock_seams(was_locked);
}

void untrack(struct thread *thread, u64 start, u64 bytes) {
    expect_seams();
    if (bound_count()) {
        ask(thread, REQUEST_UNTRACK, start, bytes);
    }
}

void untrack_around(struct thread *thread, u64 start, u64 bytes) {
    expect_seams();
    if (touches_tracked(start, bytes)) {
        untrack(thread, start, bytes);
    }
}

/* With its new protection, a mapping may match a neighbour. */
void untrack_at_ends(struct thread *thread, u64 start, u64 bytes) {
    const u64 ends[] = {start, start + ALIGN_UP(bytes, PAGE_BYTES)};
    expect_seams();
    for (unsigned i = 0; i < COUNT_OF(ends); i++) {
        if (has_bound_between(ends[i], ends[i])) {
            untrack(thread, ends[i], 0);
        }
    }
}

/* In a forked child, a seam would never close. */
void close_seams(struct thread *thread) {
    if (SWAP_IF(may_have_seams, true, false) && bound_count()) {
        ask(thread, REQUEST_CLOSE_SEAMS, 0, 0);
    }
}

/* For good, and in its children too. Its checkpoints then copy every resident page. */
RARE void stop_write_tracking(struct thread *thread) {
    static bool is_stopped;
    STORE(settings.tracks_writes, 0);
    if (!LOAD(is_stopped) && ask_recorder(thread, REQUEST_STOP_TRACKING, 0, 0, 0) == ANSWER_DONE) {
        STORE(is_stopped, true);
        STORE(tracked.count, 0);
    }
}

/* Where the kernel chooses the address, the call is made twice, since the first may have filled the mapping. */
long map_with_merging(struct thread *thread, const struct call *call) {
    const u64 *a = call->arguments;
    if (!(a[3] & MAP_ANONYMOUS) || (a[3] & MAP_TYPE) != MAP_PRIVATE) {
        return pass_to_kernel(call);
    }
    if (a[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE) || !bound_count()) {
        untrack_around(thread, a[0], a[1]);
        return pass_to_kernel(call);
    }
    struct call trial = *call;
    trial.arguments[3] &= ~(u64)MAP_POPULATE;
    long address = pass_to_kernel(&trial);
    expect_seams();
    if (is_error(address) || !(a[3] & MAP_POPULATE || touches_tracked((u64)address, a[1]))) {
        return address;
    }
    kernel(munmap, address, a[1]);
    untrack_around(thread, (u64)address, a[1]);
    return pass_to_kernel(call);
}

/* The last page goes first, because only its growth can meet a limit. */
static long move_in_pieces(u64 from, u64 bytes, u64 growth, u64 flags, u64 to) {
    u64 rest = bytes - PAGE_BYTES;
    flags |= MREMAP_FIXED;
    long result = kernel(mremap, from + rest, PAGE_BYTES, PAGE_BYTES + growth, flags, to + rest);
    for (u64 done = 0, piece; done < rest && !is_error(result); done += piece) {
        piece = bytes_in_one_mapping(from + done, rest - done);
        result = kernel(mremap, from + done, piece, piece, flags, to + done);
    }
    return is_error(result) ? result : (long)to;
}

static long remap_in_pieces(u64 from, u64 old_bytes, u64 new_bytes, u64 flags, u64 to) {
    u64 kept = MIN(old_bytes, new_bytes), growth = new_bytes - kept;
    if (!kept || kernel(msync, from, kept, 0) != 0) {
        return -EFAULT;
    }
    if (flags & MREMAP_FIXED) {
        kernel(munmap, from + kept, old_bytes - kept);
        return move_in_pieces(from, kept, growth, flags, to);
    }
    if (!(flags & MREMAP_DONTUNMAP)) {
        long grown = kernel(mremap, from + kept - PAGE_BYTES, PAGE_BYTES, PAGE_BYTES + growth, 0);
        if (grown != -ENOMEM || !(flags & MREMAP_MAYMOVE)) {
            return is_error(grown) ? grown : (long)from;
        }
    }
    long room = kernel(mmap, 0, new_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    long result = is_error(room) ? room : move_in_pieces(from, kept, growth, flags, (u64)room);
    if (is_error(result) && !is_error(room)) {
        kernel(munmap, room, new_bytes);
    }
    return result;
}

/* Without a recorder to tell, it is the lesser harm that a call succeeds which would have failed. */
static bool is_split_by_tracking(struct thread *thread, u64 start, u64 bytes) {
    return LOAD(has_met_tracking) &&
           (insist_on_answer(thread, INSISTENCE_NS, REQUEST_COMPARE_MAPPINGS, start, bytes) == ANSWER_NONE ||
            thread->answer_value);
}

/* A move ends the tracking anyway. Only a move to a fixed address can fail half-way, at a tracked mapping. */
long remap_with_merging(struct thread *thread, const struct call *call) {
    const u64 *a = call->arguments;
    u64 old_bytes = ALIGN_UP(a[1], PAGE_BYTES), new_bytes = ALIGN_UP(a[2], PAGE_BYTES);
    bool was_locked = a[3] & MREMAP_FIXED && lock_seams(thread);
    if (a[3] & MREMAP_FIXED) {
        untrack_around(thread, a[0], a[1]);
        untrack_around(thread, a[4], a[2]);
    }
    long result = pass_to_kernel(call);
    if (result == -EFAULT) {
        was_locked |= lock_seams(thread);
        untrack(thread, a[0], a[1]);
        result = pass_to_kernel(call);
    }
    if (result == -EFAULT && is_split_by_tracking(thread, a[0], MIN(old_bytes, new_bytes))) {
        result = remap_in_pieces(a[0], old_bytes, new_bytes, a[3], a[4]);
    }
    unlock_seams(was_locked);
    if (!is_error(result) && (u64)result != a[0]) {
        untrack_around(thread, (u64)result, a[2]);
    } else if (!is_error(result) && new_bytes > old_bytes && first_bound_from(a[0] + old_bytes) % 2) {
        ask(thread, REQUEST_TRACKED_GROWTH, a[0] + old_bytes, new_bytes - old_bytes);
    }
    return result;
}
