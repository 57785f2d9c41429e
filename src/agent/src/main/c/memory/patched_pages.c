/*
 * Restoring the program's code with no recorder to do it.
 *
 * The recorder lists each page of a file, or of the vDSO, that differs from its source only by our patches. Dropping
 * such a page brings the original back. That needs no descriptor and no writable code, so it works in any sandbox.
 */
#include "memory/memory.h"
#include <linux/mman.h>

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24
#endif

enum { MOST_HOPS = 3 };

static u64 *find_patched_page(u64 *from, u64 address, u64 bytes) {
    for (; from < local.patched_pages + MIN(local.patched_page_count, (u32)MAX_PATCHED_PAGES); from++) {
        if (*from && *from - address < bytes) {
            return from;
        }
    }
    return NULL;
}

/* Unless they were just unmapped, the pages may live on, as a copy or with changes of the program's own. */
static void forget_pages(u64 address, u64 bytes, bool are_gone) {
    for (u64 *page = local.patched_pages; (page = find_patched_page(page, address, bytes));) {
        *page = 0;
        if (!are_gone) {
            STORE(local.has_unlisted_patches, 1);
        }
    }
}

void update_patched_pages(const struct call *call) {
    const u64 *a = call->arguments;
    if (call->number == __NR_mprotect || call->number == __NR_pkey_mprotect) {
        if ((a[2] & (PROT_READ | PROT_WRITE)) != PROT_READ) {
            forget_pages(a[0], a[1], false);
        }
    } else if (call->number == __NR_munmap && call->result == 0) {
        forget_pages(a[0], a[1], true);
    } else if (call->number == __NR_mmap && !is_error(call->result)) {
        forget_pages((u64)call->result, a[1], false);
    } else if (call->number == __NR_mremap && !is_error(call->result)) {
        forget_pages(a[0], a[1], false);
        forget_pages((u64)call->result, a[2], false);
    }
}

/* Before Linux 5.18 a locked page cannot be dropped. The harmless MADV_COLD fails for the same pages. */
static bool drops_locked_pages(void) {
    return kernel(madvise, 0, 0, MADV_DONTNEED_LOCKED) == 0;
}

bool can_restore_code(void) {
    if (!agent_may(this_thread(), madvise, PAGE_BYTES, PAGE_BYTES, MADV_DONTNEED)) {
        return false;
    }
    bool drops_any = drops_locked_pages();
    for (u64 *page = local.patched_pages; !drops_any && (page = find_patched_page(page, 0, ~0UL)); page++) {
        if (kernel(madvise, *page, PAGE_BYTES, MADV_COLD) != 0) {
            return false;
        }
    }
    return !local.has_unlisted_patches;
}

/* A rewritten call may reach its trampoline by jumps in padding, where no thread may be left standing. */
static void follow_jumps(struct registers *registers) {
    for (int hop = 0; hop < MOST_HOPS; hop++) {
        if (!find_patched_page(local.patched_pages, PAGE_START(pc_of(registers)), PAGE_BYTES) ||
            !follow_jump(registers)) {
            return;
        }
    }
}

/* Every thread waits at the exit door. */
void restore_code(void) {
    for (u32 index = 0; index < local.thread_limit; index++) {
        if (thread_block(index)->is_at_exit_door) {
            follow_jumps(&thread_block(index)->registers);
        }
    }
    for (u64 *page = local.patched_pages; (page = find_patched_page(page, 0, ~0UL)); page++) {
        if (kernel(madvise, *page, PAGE_BYTES, MADV_DONTNEED) != 0) {
            kernel(madvise, *page, PAGE_BYTES, MADV_DONTNEED_LOCKED);
        }
    }
}
