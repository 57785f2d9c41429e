/* The program's calls for RLIMIT_AS and RLIMIT_DATA, which show it its own values (see core/address_limits.c). */
#include "memory/memory.h"
#include "calls/calls.h"
#include <linux/resource.h>

/* getrlimit, setrlimit or prlimit64, for one of the two resources. */
RARE void access_limit(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    bool is_general = call->number == __NR_prlimit64;
    u32 pid = is_general ? (u32)a[0] : 0;
    if (pid && pid != thread->tid && pid != own_pid()) {
        struct limit other;
        long result = kernel(prlimit64, a[0], a[1], a[2], a[3] ? &other : NULL);
        return result ? finish_call(thread, call, result)
                      : finish_with_output(thread, call, a[3], &other, sizeof other);
    }
    unsigned which = (u32)a[is_general] == RLIMIT_AS;
    u64 from = is_general ? a[2] : call->number == __NR_setrlimit ? a[1] : 0;
    u64 to = is_general ? a[3] : call->number == __NR_getrlimit ? a[1] : 0;
    struct limit wanted, before;
    if ((!is_general && !a[1]) || (from && !read_program(&wanted, from, sizeof wanted))) {
        return finish_call(thread, call, -EFAULT);
    }
    long result = exchange_limit(thread, which, from ? &wanted : NULL, &before);
    if (result) {
        return finish_call(thread, call, result);
    }
    finish_with_output(thread, call, to, &before, sizeof before);
}
