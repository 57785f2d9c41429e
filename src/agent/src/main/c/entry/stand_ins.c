/* The calls that the agent makes in place of one of the program's, or after it, and cannot do without. */
#include "entry/sandbox.h"

#include <linux/futex.h>
#include <linux/ipc.h>
#include <linux/resource.h>
#include <linux/sched.h>

/* See tasks/threads.c and submit_clone. */
static bool may_clone(const struct thread *thread, const u64 a[6]) {
    u64 flags = (u32)a[0];
    if (flags & CLONE_VM) {
        flags &= ~(u64)(CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID);
        flags |= flags & CLONE_VFORK ? 0 : CLONE_CHILD_CLEARTID;
    }
    u64 child_tid = (flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM ? (u64)thread : a[3];
    return agent_may(thread, clone, flags, 0, a[2], child_tid, a[4]);
}

static bool may_try_lock(const struct thread *thread, const u64 a[6]) {
    u32 command = a[1] & FUTEX_CMD_MASK;
    return (command != FUTEX_LOCK_PI && command != FUTEX_LOCK_PI2) ||
           agent_may(thread, futex, a[0], FUTEX_TRYLOCK_PI | (a[1] & FUTEX_PRIVATE_FLAG));
}

RARE bool may_make_stand_ins(const struct thread *thread, const struct call *call) {
    const u64 *a = call->arguments;
    switch (call->number) {
    case __NR_clone:
        return may_clone(thread, a);
    case __NR_futex:
        return may_try_lock(thread, a);
    case __NR_madvise:
        return (u32)a[2] != MADV_FREE || agent_may(thread, madvise, a[0], a[1], MADV_DONTNEED);
    case __NR_shmat:
        return agent_may(thread, shmctl, a[0], IPC_STAT, (u64)thread);
    case __NR_setrlimit:
        return agent_may(thread, prlimit64, 0, a[0], (u64)thread);
    case __NR_mlockall:
        /* The piecemeal way, which a limit on locked memory may force. */
        return agent_may(thread, mlock2, PAGE_BYTES, PAGE_BYTES) && agent_may(thread, munlockall, 0) &&
               agent_may(thread, mmap, PAGE_BYTES, PAGE_BYTES, PROT_NONE, MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1UL);
    default:
        return true;
    }
}
