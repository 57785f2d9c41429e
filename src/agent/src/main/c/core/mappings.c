/* Questions about the program's mappings, put as calls that change nothing and make no page resident. */
#include "core/core.h"

static long look_up_page(u64 address) {
    return kernel(msync, PAGE_START(address), PAGE_BYTES, 0);
}

bool is_page_mapped(u64 address) {
    return look_up_page(address) == 0;
}

/* Growing in place fails with EFAULT across mappings, and otherwise because the next page is taken. */
static bool is_one_mapping(u64 start, u64 bytes) {
    long next = look_up_page(start + bytes);
    if (next != 0) {
        return next != -ENOMEM;
    }
    long grown = kernel(mremap, start, bytes, bytes + PAGE_BYTES, 0);
    if (!is_error(grown)) {
        /* Another thread has just unmapped that page. */
        kernel(munmap, start + bytes, PAGE_BYTES);
    }
    return grown != -EFAULT;
}

/*
 * How much of `limit` bytes from a mapped page is known to be one mapping, and at least that page. A mapping's last
 * page is not counted if nothing follows it. Where a sandbox refuses the questions, the answer is all of it.
 */
u64 bytes_in_one_mapping(u64 start, u64 limit) {
    u64 good = 1, bad = limit / PAGE_BYTES;
    if (bad > good && is_one_mapping(start, limit)) {
        return limit;
    }
    while (good + 1 < bad) {
        u64 pages = good + (bad - good) / 2;
        *(is_one_mapping(start, pages * PAGE_BYTES) ? &good : &bad) = pages;
    }
    return good * PAGE_BYTES;
}
