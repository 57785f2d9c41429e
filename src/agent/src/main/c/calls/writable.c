/*
 * How far the kernel could write into a buffer. Touching each page would make all of it resident, so one page of each
 * mapping is touched, and the answer is kept until the program changes those mappings.
 */
#include "calls/calls.h"

/* An entry holds a block's number, and below that a bit for each of its pages that is writable. */
enum { BLOCK_PAGES = 32, KNOWN_BLOCK_BYTES = BLOCK_PAGES * PAGE_BYTES, ENTRIES = 2048 };

static u64 known[ENTRIES];
static bool has_data_file;

/* Stacks and heaps lie a power of two apart, and threads must not keep displacing each other's entries. */
static u64 *entry_of(u64 address) {
    return &known[(address / KNOWN_BLOCK_BYTES * 0x9e3779b97f4a7c15 >> 32) * ENTRIES >> 32];
}

static u32 known_pages(u64 address) {
    u64 entry = LOAD(*entry_of(address));
    return entry >> BLOCK_PAGES == address / KNOWN_BLOCK_BYTES ? (u32)entry : 0;
}

static u64 known_bytes_from(u64 page) {
    u64 from_here = known_pages(page) >> page / PAGE_BYTES % BLOCK_PAGES;
    return (u64)__builtin_ctzl(~from_here) * PAGE_BYTES;
}

static void remember(u64 start, u64 end) {
    for (u64 page = start; page < end; page += PAGE_BYTES) {
        u64 pages = known_pages(page) | 1UL << page / PAGE_BYTES % BLOCK_PAGES;
        STORE(*entry_of(page), page / KNOWN_BLOCK_BYTES << BLOCK_PAGES | pages);
    }
}

void forget_writable(u64 address, u64 bytes) {
    u64 first = address / KNOWN_BLOCK_BYTES, blocks = bytes / KNOWN_BLOCK_BYTES + 2;
    for (u64 i = 0; i < MIN(blocks, (u64)ENTRIES); i++) {
        u64 *entry = blocks < ENTRIES ? entry_of(address + i * KNOWN_BLOCK_BYTES) : &known[i], seen = LOAD(*entry);
        if (seen && (seen >> BLOCK_PAGES) - first < blocks) {
            STORE(*entry, 0);
        }
    }
}

void note_writable_file(void) {
    if (!has_data_file) {
        has_data_file = true;
    }
}

static bool is_readable(u64 address) {
    u8 byte;
    return read_program(&byte, address, 1);
}

/* Guard regions, and pages beyond the end of a file, fault in the middle of a mapping. */
static u64 end_of_sound_pages(u64 start, u64 end) {
    bool may_be_file = has_data_file || this_process()->shares_memory;
    if (!local.has_guard_regions && (!may_be_file || is_readable(end - 1))) {
        return end;
    }
    while (start < end && is_readable(start)) {
        start += PAGE_BYTES;
    }
    return start;
}

/* Returns how many bytes from this page on were found to be writable. */
static RARE u64 learn(u64 address, u64 end) {
    u64 page = PAGE_START(address);
    if (guarded_touch((void *)address) == GUARD_FAULTED) {
        return 0;
    }
    end = end_of_sound_pages(page, page + bytes_in_one_mapping(page, ALIGN_UP(end, PAGE_BYTES) - page));
    remember(page, end);
    return end - page;
}

/* No scratch space is larger than the limit, so nobody needs to know more. */
u64 writable_bytes(u64 address, u64 bytes) {
    if (!bytes || guarded_touch((void *)address) == GUARD_FAULTED) {
        return 0;
    }
    u64 end = address + MIN(bytes, (u64)LARGE_SCRATCH_BYTES);
    for (u64 page = PAGE_START(address) + PAGE_BYTES, step; page < end; page += step) {
        if (UNLIKELY(!(step = known_bytes_from(page)))) {
            /* The page before is writable, so to start there touches nothing new unless another mapping begins. */
            step = learn(page - address < PAGE_BYTES ? address : page - PAGE_BYTES, end);
            step = step > PAGE_BYTES ? step - PAGE_BYTES : learn(page, end);
        }
        if (!step) {
            return page - address;
        }
    }
    return bytes;
}
