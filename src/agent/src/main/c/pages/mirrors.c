/*
 * Private copies of hot pages, for a process that runs alone and reads them. An interpreter needs that where its code
 * shares a page with a counter. The real page stays mapped aside, and every write goes to that, so a killed process
 * loses nothing. Mirrors are made and refreshed under the token, and are gone before the next call.
 */
#include "pages/pages.h"

enum { MAX_MIRRORS = 16 };

static u64 mirrored[MAX_MIRRORS]; /* zero: a free place */
static u32 mirror_count;

static u64 real_page(unsigned place) {
    return MIRRORS_START + 2UL * place * PAGE_BYTES;
}

static bool move_page(u64 from, u64 to) {
    return !is_error(kernel(mremap, from, PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, to));
}

/* Each step leaves something at the program's address, where another mapping must not appear. */
RARE bool add_mirror(u64 address) {
    unsigned place = 0;
    while (place < MAX_MIRRORS && mirrored[place]) {
        place++;
    }
    u64 page = PAGE_START(address), real = real_page(place), copy = real_page(MAX_MIRRORS);
    if (place == MAX_MIRRORS || is_error(kernel(mremap, page, 0, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, real))) {
        return false;
    }
    if (protect_pages(real, PAGE_BYTES, PROT_READ) &&
        !is_error(
            kernel(mmap, copy, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1)) &&
        read_program((void *)copy, real, PAGE_BYTES) && protect_pages(copy, PAGE_BYTES, PROT_READ) &&
        move_page(copy, page)) {
        mirrored[place] = page;
        mirror_count++;
        return true;
    }
    kernel(munmap, real, PAGE_BYTES);
    kernel(munmap, copy, PAGE_BYTES);
    return false;
}

static bool is_stale(unsigned place) {
    const u64 *copy = (const u64 *)mirrored[place];
    u64 real[64];
    for (u64 at = 0; copy && at < PAGE_BYTES; at += sizeof real, copy += COUNT_OF(real)) {
        u64 difference = !read_program(real, real_page(place) + at, sizeof real);
        for (unsigned i = 0; i < COUNT_OF(real); i++) {
            difference |= real[i] ^ copy[i];
        }
        if (difference) {
            return true;
        }
    }
    return false;
}

bool has_stale_mirror(void) {
    for (unsigned place = 0; mirror_count && place < MAX_MIRRORS; place++) {
        if (is_stale(place)) {
            return true;
        }
    }
    return false;
}

bool refresh_mirrors(void) {
    for (unsigned place = 0; mirror_count && place < MAX_MIRRORS; place++) {
        u64 page = mirrored[place];
        if (is_stale(place) &&
            !(protect_pages(page, PAGE_BYTES, PROT_READ | PROT_WRITE) &&
              read_program((void *)page, real_page(place), PAGE_BYTES) && protect_pages(page, PAGE_BYTES, PROT_READ))) {
            return false;
        }
    }
    return true;
}

/* The page comes back read-only. */
bool drop_mirror(u64 address) {
    for (unsigned place = 0; mirror_count && place < MAX_MIRRORS; place++) {
        if (mirrored[place] == address && address) {
            if (!move_page(real_page(place), address)) {
                return false;
            }
            mirrored[place] = 0;
            mirror_count--;
        }
    }
    return true;
}

bool drop_mirrors(void) {
    bool is_done = true;
    for (unsigned place = 0; mirror_count && place < MAX_MIRRORS; place++) {
        is_done &= drop_mirror(mirrored[place]);
    }
    return is_done;
}
