/*
 * Each writable page has a thread's key, or is read-shared, or is contended. A new mapping belongs to its maker.
 * A page follows the thread that faults, becomes read-shared after two reads in a row, and contended if it keeps
 * moving.
 */
#include "study.h"
#include <stdio.h>
#include <string.h>

#define ADDRESS_SPACE (1UL << 47)
#define HEAT_HALF_LIFE (250 * MILLISECOND)
#define RETRY_AFTER (1000 * MILLISECOND)
#define STRAIGHT_BACK (200 * MICROSECOND)
#define STREAK_ENDS_AFTER (50 * MILLISECOND)
enum {
    LARGEST_GRANT_PAGES = 512,
    BULK_BYTES = 1 << 20,
    STACK_BYTES = 256 << 10,
    LARGE_BUFFER_BYTES = 16 << 10,
    WARM = 3,
    RETRY_MOVES = 4
};

static struct page *pages;
static atomic_flag pages_lock;
static uintptr_t program_break;
static unsigned contended_heat;

static uintptr_t page_up(uintptr_t address) {
    return (address + PAGE - 1) & -PAGE;
}

struct page *page_at(uintptr_t address) {
    return &pages[address / PAGE];
}

bool may_touch(const struct thread *thread, int key, bool writes) {
    return !(rights_of(thread) >> 2 * key & (writes ? 3 : 1));
}

static void note_key(struct page *page, int key) {
    if (key == KEY_CONTENDED || page->key == KEY_CONTENDED) {
        counters->contended_pages += (key == KEY_CONTENDED) - (page->key == KEY_CONTENDED);
    }
    page->key = (uint8_t)key;
}

static void set_key(uintptr_t start, uintptr_t end, int protection, int key) {
    if (kernel(pkey_mprotect, start, end - start, protection, key)) {
        fail("pkey_mprotect failed, as it does at the limit on mappings");
    }
    uint64_t now = __rdtsc();
    for (struct page *page = page_at(start); page < page_at(end); page++) {
        note_key(page, key);
        page->protection = (uint8_t)protection;
        page->moved_at = now;
    }
}

static void forget(uintptr_t start, uintptr_t end) {
    for (struct page *page = page_at(start); page < page_at(page_up(end)); page++) {
        if (page->key) {
            note_key(page, KEY_NONE);
            *page = (struct page){0};
        }
    }
}

static void adopt(struct thread *thread, uintptr_t start, uintptr_t end, int protection) {
    end = page_up(end);
    forget(start, end);
    if (!(protection & PROT_WRITE)) {
        kernel(pkey_mprotect, start, end - start, protection, KEY_NONE);
        return;
    }
    set_key(start, end, protection, thread->key);
    for (struct page *page = page_at(start); page < page_at(end); page++) {
        page->is_bulk = end - start >= BULK_BYTES;
    }
}

static unsigned heat_of(const struct page *page, uint64_t now) {
    uint64_t halvings = now / HEAT_HALF_LIFE - page->heated_at / HEAT_HALF_LIFE;
    return halvings < 16 ? page->heat >> halvings : 0;
}

/* In a large mapping, each fault in the same 2 MiB gets four times as much as the last. */
static unsigned grant_pages(struct thread *thread, uintptr_t address, uint64_t now) {
    size_t streaks = sizeof thread->streaks / sizeof *thread->streaks;
    struct streak *streak = &thread->streaks[address / PAGE / LARGEST_GRANT_PAGES % streaks];
    streak->pages = now - streak->at > STREAK_ENDS_AFTER ? 8 : streak->pages * 4;
    streak->pages = streak->pages > LARGEST_GRANT_PAGES ? LARGEST_GRANT_PAGES : streak->pages;
    streak->at = now;
    return streak->pages;
}

static bool is_in_buffer(const struct thread *thread, uintptr_t start) {
    bool is_large = thread->buffer_end > thread->buffer_start + LARGE_BUFFER_BYTES;
    return is_large && start + PAGE > thread->buffer_start && start < thread->buffer_end;
}

/* The pages of a call's large buffer move together, and go on doing so. */
static bool goes_along(const struct thread *thread, uintptr_t start, uintptr_t other_start, uintptr_t grant) {
    const struct page *page = page_at(start), *other = page_at(other_start);
    if (other->key != page->key || other->protection != page->protection) {
        return false;
    }
    if (is_in_buffer(thread, start)) {
        return is_in_buffer(thread, other_start);
    }
    if (page->is_buffer) {
        return other->is_buffer && other->moved_at == page->moved_at;
    }
    return other->is_bulk && (start ^ other_start) < grant && heat_of(other, page->heated_at) < WARM;
}

/* Bulk data that is passed on is not contended, unless it comes straight back. */
static void add_heat(struct page *page, uint64_t now) {
    bool counts = !(page->is_bulk || page->is_buffer) || now - page->moved_at < STRAIGHT_BACK;
    page->heat = page->key == KEY_CONTENDED ? contended_heat - RETRY_MOVES : heat_of(page, now) + counts;
    page->heated_at = now;
}

/* Does nothing if another thread has moved the page meanwhile. */
void move_page(struct thread *thread, uintptr_t address, int from_key, bool writes) {
    struct page *page = page_at(address);
    lock(&pages_lock);
    if (page->key == from_key) {
        uint64_t now = __rdtsc();
        uintptr_t first = address & -PAGE, start = first, end = first + PAGE;
        int key = !writes && page->came_by_read ? KEY_READ_SHARED : thread->key;
        add_heat(page, now);
        if (page->heat >= contended_heat) {
            key = KEY_CONTENDED;
        } else if (from_key != KEY_CONTENDED) {
            uintptr_t grant = page->is_bulk && page->heat < WARM ? grant_pages(thread, address, now) * PAGE : 0;
            while (goes_along(thread, first, start - PAGE, grant)) {
                start -= PAGE;
            }
            while (goes_along(thread, first, end, grant)) {
                end += PAGE;
            }
        }
        set_key(start, end, page->protection, key);
        for (uintptr_t moved = start; moved < end; moved += PAGE) {
            page_at(moved)->came_by_read = !writes;
            page_at(moved)->is_buffer |= is_in_buffer(thread, moved);
        }
        counters->moves++;
    }
    atomic_flag_clear(&pages_lock);
}

/* The token's holder gives a contended page another chance now and then. */
void retry_contended_page(struct thread *thread, uintptr_t address) {
    if (__rdtsc() - page_at(address)->moved_at > RETRY_AFTER) {
        move_page(thread, address, KEY_CONTENDED, true);
    }
}

void give_stack(struct thread *parent, struct thread *child, uintptr_t stack, uintptr_t tls) {
    uintptr_t end = page_up(tls - stack < STACK_BYTES ? tls + 1 : stack), start = end;
    lock(&pages_lock);
    while (end - start < STACK_BYTES && page_at(start - PAGE)->key == parent->key) {
        start -= PAGE;
    }
    if (start < end) {
        set_key(start, end, page_at(start)->protection, child->key);
    }
    atomic_flag_clear(&pages_lock);
}

long change_mappings(struct thread *thread, long number, const long *arguments) {
    uintptr_t start = arguments[0], size = arguments[1];
    lock(&pages_lock);
    int protection = number == SYS_mremap ? page_at(start)->protection : (int)arguments[2];
    if (number == SYS_mremap && protection) {
        adopt(thread, start, start + size, protection); /* It takes only one whole mapping. */
    }
    long result = kernel_call(number, start, size, arguments[2], arguments[3], arguments[4], arguments[5]);
    if (result >= 0) {
        if (number == SYS_mmap || number == SYS_mprotect) {
            start = number == SYS_mmap ? (uintptr_t)result : start;
            adopt(thread, start, start + size, protection);
        } else if (number == SYS_brk) {
            forget(page_up(result), program_break);
            if (page_up(result) > program_break) {
                adopt(thread, program_break, result, PROT_READ | PROT_WRITE);
            }
            program_break = page_up(result);
        } else {
            forget(start, start + size);
            if (number == SYS_mremap && protection) {
                adopt(thread, result, result + arguments[2], protection);
            }
        }
    }
    atomic_flag_clear(&pages_lock);
    return result;
}

static bool overlaps(uintptr_t start, uintptr_t end, const void *own_start, const void *own_end) {
    return start < (uintptr_t)own_end && (uintptr_t)own_start < end;
}

/* Gives the first thread all that is writable, but for the library's own memory, which is shared or its image. */
void start_pages(struct thread *thread, unsigned heat) {
    contended_heat = heat;
    for (int key = KEY_READ_SHARED; key < KEYS; key++) {
        if (kernel(pkey_alloc) != key) {
            fail("cannot get 15 protection keys");
        }
    }
    /* Pages that the stack gained later would have a key and no entry. */
    (void)*((volatile char *)__builtin_frame_address(0) - 4 * BULK_BYTES);
    static char maps[1 << 16];
    FILE *file = fopen("/proc/self/maps", "r");
    if (!file || fread(maps, 1, sizeof maps - 1, file) == sizeof maps - 1 || fclose(file)) {
        fail("cannot read the mappings");
    }
    pages = mmap(NULL, ADDRESS_SPACE / PAGE * sizeof *pages, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) {
        fail("cannot reserve the table of pages");
    }
    program_break = page_up(kernel(brk, 0));
    for (char *line = strtok(maps, "\n"); line; line = strtok(NULL, "\n")) {
        uintptr_t start, end;
        char access[5];
        if (sscanf(line, "%lx-%lx %4s", &start, &end, access) != 3 || strcmp(access, "rw-p") != 0) {
            continue;
        }
        if (!overlaps(start, end, __ehdr_start, _end)) {
            adopt(thread, start, end, PROT_READ | PROT_WRITE);
        } else if (page_up((uintptr_t)_end) < end) {
            adopt(thread, page_up((uintptr_t)_end), end, PROT_READ | PROT_WRITE);
        }
    }
}
