// Changes a few places of a large mapping between checkpoints, in each way that leaves the rest write-protected.
#include "check.h"

enum { BYTES = 24 * MIB, BLOCK = 2 * MIB };

static char *heap;

static void show_heap(void) {
    long sum = 0;
    for (long at = 0; at < BYTES; at += PAGE) {
        sum = sum * 31 % 1000003 + heap[at];
    }
    show("heap", sum);
}

static void map_at(char *address, long bytes) {
    CHECK(mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == address);
}

static void fill(char *start, long bytes, char value) {
    for (long at = 0; at < bytes; at += PAGE) {
        start[at] = value;
    }
}

int main(void) {
    heap = (char *)(((long)map_memory(BYTES + BLOCK, MAP_PRIVATE, -1) + BLOCK - 1) & -BLOCK);
    madvise(heap, BYTES, MADV_NOHUGEPAGE);
    fill(heap, BYTES, 1);
    midpoint();
    heap[0] = heap[5 * MIB + PAGE] = heap[BYTES - PAGE] = 2;
    // One page, and blocks whose page tables go with them. Reading them before the checkpoint would bring those back.
    CHECK(madvise(heap + 3 * MIB, PAGE, MADV_DONTNEED) == 0 && madvise(heap + 8 * MIB, 2 * BLOCK, MADV_DONTNEED) == 0);
    map_at(heap + 16 * MIB, 2 * BLOCK);
    midpoint();
    show_heap();
    fill(heap, BYTES, 3);
    midpoint();
    // Pages that are moved may keep their protection.
    heap[0] = 4;
    midpoint();
    CHECK(mremap(heap, 2 * BLOCK, 2 * BLOCK, MREMAP_MAYMOVE | MREMAP_FIXED, heap + 10 * MIB) == heap + 10 * MIB);
    map_at(heap, 2 * BLOCK);
    midpoint();
    show_heap();
}
