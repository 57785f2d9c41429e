// Prints what keys cost, as a Markdown table: each operation alone, and while another thread of the process runs.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <x86intrin.h>

enum { PAGE = 4096, REGION = 2 << 20, BATCHES = 21, BATCH_NS = 2000000, TRAP_FLAG = 0x100 };

static char *region, *closed_page;
static int keys[2], closed_key;
static atomic_bool is_done;
static _Alignas(64) atomic_flag token;
static _Alignas(64) unsigned long slices;

static void set_rights(unsigned rights) {
    __asm__ volatile("wrpkru" ::"a"(rights), "c"(0), "d"(0) : "memory");
}

static void write_rights(void) {
    set_rights(0);
}

static void move(char *start, size_t size) {
    static int turn;
    if (pkey_mprotect(start, size, PROT_READ | PROT_WRITE, keys[turn ^= 1])) {
        perror("pkey_mprotect");
        exit(2);
    }
}

static void move_page(void) {
    move(region + REGION + PAGE, PAGE);
}

static void move_region(void) {
    move(region, REGION);
}

// The handler skips the store, which has three bytes.
static void fault(void) {
    set_rights(PKEY_DISABLE_ACCESS << 2 * closed_key);
    __asm__ volatile("movb $0, (%%rax)" ::"a"(closed_page) : "memory");
}

static void step(void) {
    __asm__ volatile("lea -128(%%rsp), %%rsp; pushf; orl %0, (%%rsp); popf; lea 128(%%rsp), %%rsp" ::"i"(TRAP_FLAG));
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RIP] += signal == SIGSEGV ? 3 : 0;
    registers[REG_EFL] &= ~TRAP_FLAG;
}

// The least that an instruction does once it is rewritten into an event.
static void rewritten_touch(void) {
    while (atomic_flag_test_and_set_explicit(&token, memory_order_acquire)) {
        _mm_pause();
    }
    set_rights(0);
    ++*(volatile char *)closed_page;
    set_rights(PKEY_DISABLE_ACCESS << 2 * closed_key);
    slices++;
    atomic_flag_clear_explicit(&token, memory_order_release);
}

static void *keep_running(void *unused) {
    while (!is_done) {
    }
    return unused;
}

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_microseconds(void (*operation)(void)) {
    double batches[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        double began = now_ns(), count = 0;
        for (; now_ns() - began < BATCH_NS; count += 100) {
            for (int i = 0; i < 100; i++) {
                operation();
            }
        }
        batches[batch] = (now_ns() - began) / count / 1000;
    }
    qsort(batches, BATCHES, sizeof *batches, compare);
    return batches[BATCHES / 2];
}

static void measure(const char *name, void (*operation)(void)) {
    double alone = median_microseconds(operation);
    pthread_t other;
    is_done = false;
    pthread_create(&other, NULL, keep_running, NULL);
    printf("| %s | %.3f | %.3f |\n", name, alone, median_microseconds(operation));
    is_done = true;
    pthread_join(other, NULL);
}

int main(void) {
    keys[0] = pkey_alloc(0, 0);
    keys[1] = pkey_alloc(0, 0);
    closed_key = pkey_alloc(0, 0);
    region = mmap(NULL, 2 * REGION, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    closed_page = region + 2 * REGION - PAGE;
    if (closed_key < 0 || region == MAP_FAILED ||
        pkey_mprotect(closed_page, PAGE, PROT_READ | PROT_WRITE, closed_key)) {
        perror("cannot set up protection keys");
        return 2;
    }
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    puts("| µs | alone | beside a running thread |\n|---|---|---|");
    measure("WRPKRU", write_rights);
    measure("`pkey_mprotect` of a page", move_page);
    measure("`pkey_mprotect` of 2 MiB", move_region);
    measure("A key fault, to a handler and back", fault);
    measure("A single step, to a handler and back", step);
    measure("A touch that takes a free token and opens a key for itself", rewritten_touch);
}
