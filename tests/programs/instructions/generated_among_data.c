// Keeps data that looks like instructions beside generated code, and lets the code, the kernel and a handler use its
// pages.
#include "check.h"

#include <linux/futex.h>
#include <setjmp.h>
#include <sys/uio.h>

// incl 0x7a(%rip); mov $0xa20fa20f, %eax; ret
static const unsigned char SUSPECT[] = {0xff, 0x05, 0x7a, 0, 0, 0, 0xb8, 0x0f, 0xa2, 0x0f, 0xa2, 0xc3};
// incl 0x7a(%rip); ret
static const unsigned char PLAIN[] = {0xff, 0x05, 0x7a, 0, 0, 0, 0xc3};
// mov $SYS_getpid, %eax; syscall; mov %r11, (%rdi); ret; and the bytes of rdrand
static const unsigned char CALL[] = {0xb8, SYS_getpid, 0, 0, 0, 0x0f, 0x05, 0x4c, 0x89, 0x1f, 0xc3, 0x0f, 0xc7, 0xf0};
enum { COUNTER_AT = 0x80, DATA_AT = 0x100, CALL_AT = 0x200, TRAP_FLAG = 0x100 };

static sigjmp_buf escape;

HANDLER(on_fault) {
    siglongjmp(escape, SAVED_REGISTER(REG_EFL) & TRAP_FLAG ? 2 : 1);
}

static long run(void *code, void *argument) {
    return ((long (*)(void *))code)(argument);
}

int main(void) {
    char *pages = mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    char *plain = memcpy(pages, PLAIN, sizeof PLAIN), *suspect = memcpy(pages + PAGE, SUSPECT, sizeof SUSPECT);
    char *only_returns = plain + sizeof PLAIN - 1, *call = memcpy(suspect + CALL_AT, CALL, sizeof CALL);
    run(plain, NULL);
    CHECK(run(suspect, NULL) == 0xa20fa20f);
    long flags;
    CHECK(run(call, &flags) == getpid() && !(flags & TRAP_FLAG));
    handle(SIGSEGV, on_fault, 0);
    int escaped = sigsetjmp(escape, 1);
    CHECK(escaped ? escaped == 1 : !run(call, NULL));

    int zeros = open("/dev/zero", O_RDONLY);
    struct iovec part = {plain + DATA_AT, 8};
    run(only_returns, NULL);
    midpoint();
    CHECK(getcwd(plain + DATA_AT, PAGE - DATA_AT));
    run(only_returns, NULL);
    CHECK(readv(zeros, &part, 1) == 8);
    run(only_returns, NULL);
    CHECK(clock_gettime(CLOCK_MONOTONIC, (struct timespec *)(plain + DATA_AT)) == 0);
    run(only_returns, NULL);
    char *moved = mremap(pages, 3 * PAGE, 300 * PAGE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED);
    for (int round = 0; round < 5000; round++) {
        run(moved, NULL);
        CHECK(run(moved + PAGE, NULL) == 0xa20fa20f);
    }
    CHECK(*(int *)(moved + COUNTER_AT) == 5001 && *(int *)(moved + PAGE + COUNTER_AT) == 5001);
    CHECK(!memcmp(moved + PAGE, SUSPECT, sizeof SUSPECT));

    char *hot = map_code(SUSPECT, sizeof SUSPECT), *other = map_code(PLAIN, sizeof PLAIN);
    run(other + sizeof PLAIN - 1, NULL);
    CHECK(syscall(SYS_futex, other + DATA_AT, FUTEX_WAKE, 1) == 0);
    for (int round = 0; round < 1000000; round++) {
        run(hot + 6, NULL);
    }
    show("counted", *(int *)(moved + COUNTER_AT));
}
