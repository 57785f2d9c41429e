/* Changes the program's code while it runs. */
#include "study.h"
#include <stdlib.h>

enum { MOST_STUBS = 8192, STUB_BYTES = 128, REACH = 1 << 30, CACHE_LINE = 64, MOV_TO_EAX = 0xb8, JUMP = 0xe9 };

extern const uint8_t call_pattern[], call_pattern_end[];

atomic_flag patches_lock;
static uintptr_t stubs[MOST_STUBS];
static atomic_int stub_count;

bool is_stub(uintptr_t address) {
    for (int i = 0; i < stub_count; i++) {
        if (address - stubs[i] < STUB_BYTES) {
            return true;
        }
    }
    return false;
}

/* One store must do. A JIT compiler reads its own code, so what is writable is left alone. */
bool can_patch(uintptr_t address, size_t size) {
    return address % CACHE_LINE + size <= CACHE_LINE && !is_stub(address) && !(uses_keys() && page_at(address)->key);
}

void patch(uintptr_t address, uint64_t bytes, size_t size) {
    size_t before = address % CACHE_LINE > CACHE_LINE - 8 ? address % 8 : 0;
    volatile uint64_t *word = (uint64_t *)(address - before);
    if (kernel(mprotect, address & -PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0) {
        *word = (*word & ~(((1UL << 8 * size) - 1) << 8 * before)) | bytes << 8 * before;
        kernel(mprotect, address & -PAGE, PAGE, PROT_READ | PROT_EXEC);
    }
}

static uintptr_t room_near(uintptr_t address) {
    for (int i = stub_count - 1; i >= 0; i--) {
        if (labs((long)(stubs[i] - address)) < REACH) {
            if ((stubs[i] + STUB_BYTES) % PAGE) {
                return stubs[i] + STUB_BYTES;
            }
            break;
        }
    }
    for (long distance = REACH / 2; distance > -REACH; distance -= REACH / 256) {
        long place = (long)(address & -PAGE) - distance;
        if (place > 0 && kernel(mmap, place, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1) == place) {
            return place;
        }
    }
    return 0;
}

/* Copies a pattern from stubs.S to near `target`, at which it then goes on. Returns 0 if there is no room. */
uintptr_t make_stub(const uint8_t *pattern, const uint8_t *pattern_end, uintptr_t target) {
    uintptr_t stub = stub_count < MOST_STUBS ? room_near(target) : 0;
    if (stub) {
        for (long i = 0; i < pattern_end - pattern; i++) {
            ((volatile uint8_t *)stub)[i] = pattern[i];
        }
        uintptr_t jump_end = stub + (pattern_end - pattern) - sizeof(void *);
        ((int32_t *)jump_end)[-1] = (int32_t)(target - jump_end);
        stubs[stub_count] = stub;
        stub_count++;
    }
    return stub;
}

/* Only `mov $NUMBER, %eax; syscall` is rewritten, which is most of glibc's calls and few of Go's. */
void rewrite_call(uintptr_t call_end, long number) {
    uintptr_t mov = call_end - 7;
    lock(&patches_lock);
    if (*(uint8_t *)mov == MOV_TO_EAX && *(int32_t *)(mov + 1) == number && can_patch(mov, 5)) {
        uintptr_t stub = make_stub(call_pattern, call_pattern_end, call_end);
        if (stub) {
            *(int32_t *)(stub + 1) = (int32_t)number;
            patch(mov, JUMP | (uint64_t)(uint32_t)(stub - (mov + 5)) << 8, 5);
        }
    }
    atomic_flag_clear(&patches_lock);
}
