/*
 * A preloaded library that runs a program's threads under an ownership protocol, with real keys, faults and waits.
 * It logs nothing and takes no fingerprints, so it leaves out much of what exact recording would cost.
 *
 * After its start it runs on stacks of its own, with all keys open and without libc. It follows threads, but no fork or
 * exec, and a signal that arrives during a call is put off.
 */
#pragma once
#define _GNU_SOURCE
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <x86gprintrin.h>

#pragma GCC visibility push(hidden)

enum design {
    DESIGN_FREE,  /* no protocol, to show what catching the calls costs */
    DESIGN_TOKEN, /* all code takes turns */
    DESIGN_WAIT,  /* waiting.c */
    DESIGN_STEP,  /* stepping.c */
    DESIGN_POLL,  /* waiting.c and polls.c */
};

enum { KEY_NONE, KEY_READ_SHARED, KEY_CONTENDED, FIRST_THREAD_KEY, KEYS = 16 };
enum { PAGE = 4096, TRAP_FLAG = 0x100 };

struct thread {
    /* stubs.S knows the offsets of these. */
    struct thread *self;
    uint64_t spilled, polls;
    atomic_uint is_wanted;
    bool is_inside;
    uintptr_t program_stack;

    siginfo_t put_off;
    int key, timer;
    uint64_t slice_began, token_taken; /* in cycles */
    unsigned token_credit, ticks_wanted, steps_left;
    uintptr_t last_step, branch_end, branch_target, buffer_start, buffer_end;
    uint64_t gave_way_at, found_branch_at;
    bool lives_on_token; /* after its last poll, it needed the token again at once */
    struct streak {
        uint64_t at;
        unsigned pages;
    } streaks[64];
};

/* In a file, where `run` reads them in this order. */
struct counters {
    atomic_ulong faults, moves, steps, fingerprints, token_cycles, slice_cycles, contended_pages;
};

/* The library's own image. A program may export these names too. */
extern char __ehdr_start[], __etext[], _end[];

extern enum design design;
extern struct counters *counters;

static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
#define SIX(n, a, b, c, d, e, f, ...) kernel_call(n, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define kernel(...) SIX(SYS_##__VA_ARGS__, 0, 0, 0, 0, 0, 0)

static inline struct thread *this_thread(void) {
    struct thread *thread;
    __asm__("mov %%gs:0, %0" : "=r"(thread));
    return thread;
}

/* Thresholds need only be roughly right, so they assume a time stamp counter of 2.5 GHz. */
#define MICROSECOND 2500UL
#define MILLISECOND (1000 * MICROSECOND)

static inline bool uses_keys(void) {
    return design > DESIGN_TOKEN;
}

/* entry.c */
_Noreturn void fail(const char *why);

/* pages.c: who has which page. */
struct page {
    unsigned heat; /* its moves, halved as time passes */
    uint8_t key, protection;
    bool is_bulk : 1, is_buffer : 1, came_by_read : 1;
    uint64_t moved_at, heated_at;
};
void start_pages(struct thread *thread, unsigned heat);
struct page *page_at(uintptr_t address);
bool may_touch(const struct thread *thread, int key, bool writes);
void move_page(struct thread *thread, uintptr_t address, int from_key, bool writes);
void retry_contended_page(struct thread *thread, uintptr_t address);
void give_stack(struct thread *parent, struct thread *child, uintptr_t stack, uintptr_t tls);
long change_mappings(struct thread *thread, long number, const long *arguments);

/* slices.c: who runs, with which key, and who holds the token. */
void begin_slice(struct thread *thread);
void end_slice(struct thread *thread);
void take_token(struct thread *thread);
void free_token(struct thread *thread);
void let_others_go_first(void);
bool holds_token(const struct thread *thread);
void stop_users_of(int key);
void resume_users_of(int key);
int unused_key(void);
uint32_t rights_of(const struct thread *thread);

/* waiting.c */
void wait_for_page(struct thread *thread, uintptr_t address, bool writes);
void give_way(struct thread *thread);
void on_tick(struct thread *thread, greg_t *registers);

/* stepping.c */
void seize_page(struct thread *thread, uintptr_t address, bool writes, greg_t *registers);

/* patches.c. patch and make_stub need the lock. */
extern atomic_flag patches_lock;
bool is_stub(uintptr_t address);
bool can_patch(uintptr_t address, size_t size);
void patch(uintptr_t address, uint64_t bytes, size_t size);
uintptr_t make_stub(const uint8_t *pattern, const uint8_t *pattern_end, uintptr_t target);
void rewrite_call(uintptr_t call_end, long number);

/* polls.c */
void seek_branch(struct thread *thread, greg_t *registers);
void add_poll_if_late(struct thread *thread);
void on_seeking_step(struct thread *thread, greg_t *registers);

static inline void lock(atomic_flag *flag) {
    for (unsigned spins = 1; atomic_flag_test_and_set(flag); spins++) {
        spins % 128 ? __pause() : (void)kernel(sched_yield);
    }
}

#pragma GCC visibility pop
