/*
 * Memory that a process comes to share while it is observed, when the recorder hears of no mapping. Its children must
 * stay in its group, and another group that may have the same memory cannot stay exact. The two become one at a
 * checkpoint.
 */
#include "memory/memory.h"
#include "requests/requests.h"
#include <asm/stat.h>
#include <linux/fcntl.h>

static bool was_reported(const struct thread *thread) {
    return thread->mode == MODE_HOLDER && LOAD(thread->group->state) == GROUP_EXACT;
}

/* The recorder watches a file before it looks for this mark, so one of the two sees the other. */
static void mark_process(void) {
    __atomic_store_n(&this_process()->shares_memory, 1, __ATOMIC_SEQ_CST);
}

static void share_file(const struct thread *thread, u64 inode) {
    mark_process();
    u32 limit = may_be_watched(inode) ? MIN(LOAD(arena.process_limit), (u32)MAX_PROCESSES) : 0;
    for (const struct process *other = arena.processes; other < arena.processes + limit; other++) {
        struct group *group = &arena.groups[LOAD(other->group) % MAX_GROUPS];
        if (LOAD(other->shares_memory) && group != thread->group) {
            leave_exact(group, REASON_UNSUPPORTED);
        }
    }
}

/* A page's mark as written goes with its mapping. After the call, so that it is either seen here or came before. */
void note_remapped_range(u64 start, u64 bytes) {
    u64 watched_start = LOAD(local.watched_shared_start);
    if (start < LOAD(local.watched_shared_end) && (start >= watched_start || bytes > watched_start - start)) {
        STORE(local.has_lost_shared_writes, 1);
    }
}

RARE void note_shared_mapping(const struct thread *thread, int descriptor) {
    struct stat status;
    if (LOAD(local.watches_shared_files) && descriptor >= 0 && find_file_status((u32)descriptor, &status) &&
        may_be_watched(status.st_ino)) {
        STORE(local.has_lost_shared_writes, 1);
    }
    if (was_reported(thread)) {
        return;
    }
    if (descriptor < 0) {
        mark_process();
    } else if ((kernel(fcntl, descriptor, F_GETFL) & O_ACCMODE) == O_RDWR &&
               find_file_status((u32)descriptor, &status)) {
        share_file(thread, status.st_ino);
    }
}

/* A segment's id is the inode number of its file. */
RARE void note_shared_segment(const struct thread *thread, u32 id) {
    if (LOAD(local.watches_shared_files)) {
        STORE(local.has_lost_shared_writes, 1);
    }
    if (!was_reported(thread)) {
        share_file(thread, id);
    }
}
