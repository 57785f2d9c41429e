// Each thread has a PKRU of its own, which lasts through a checkpoint. A handler starts with the default one.
#include "check.h"
#include <setjmp.h>

static sigjmp_buf unavailable;
static volatile unsigned in_handler;

static unsigned read_keys(void) {
    unsigned keys;
    __asm__ volatile("rdpkru" : "=a"(keys) : "c"(0) : "rdx");
    return keys;
}

static void write_keys(unsigned keys) {
    __asm__ volatile("wrpkru" ::"a"(keys), "c"(0), "d"(0) : "memory");
}

HANDLER(give_up) {
    siglongjmp(unavailable, 1);
}

HANDLER(look) {
    in_handler = read_keys();
}

static void *keep_other_keys(UNUSED void *unused) {
    write_keys(0);
    midpoint();
    show("other thread", read_keys());
    return NULL;
}

int main(void) {
    handle(SIGILL, give_up, 0);
    require(!sigsetjmp(unavailable, 1), "PKRU");
    unsigned initial = read_keys();
    write_keys(0x1230);
    join_thread(start_thread(keep_other_keys, NULL));
    handle(SIGUSR1, look, 0);
    raise(SIGUSR1);
    CHECK(in_handler == initial && read_keys() == 0x1230);
    show("first thread", read_keys());
}
