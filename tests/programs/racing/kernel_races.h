// Actions in which the kernel touches shared memory, or changes how it is mapped.
#pragma once

#include "racer.h"

#include <linux/futex.h>

static __thread volatile uint64_t signal_digest;
// The page that this thread has protected, and expects a fault on.
static __thread char *volatile protected_page;

HANDLER(on_signal) {
    signal_digest = fold(signal_digest, SAVED_REGISTER(REG_RIP) + ++*first_word(number % FIELD_PAGES));
}

HANDLER(on_fault) {
    CHECK(protected_page && info->si_code == SEGV_ACCERR);
    CHECK((char *)info->si_addr >= protected_page && (char *)info->si_addr < protected_page + PAGE);
    CHECK(mprotect(protected_page, PAGE, PROT_READ | PROT_WRITE) == 0);
    protected_page = NULL;
}

// For while on_signal could not reach the board.
static void mask_async_signals(int how) {
    mask_signal(how, SIGUSR1);
    mask_signal(how, SIGALRM);
}

static void signal_worker(struct racer *racer) {
    pid_t pid = board()->pids[pick(racer, workers)];
    CHECK(pid == 0 || kill(pid, SIGUSR1) == 0);
}

static void compute_under_alarm(struct racer *racer) {
    struct itimerval once = {.it_value.tv_usec = 50 + pick(racer, 1000)};
    CHECK(setitimer(ITIMER_REAL, &once, NULL) == 0);
    compute(racer);
}

static void count_across_call(struct racer *racer) {
    long before = board()->counters[ACROSS_CALL].value;
    usleep(pick(racer, 300));
    board()->counters[ACROSS_CALL].value = before + 1;
    racer->attempts[ACROSS_CALL]++;
    see(racer, before);
}

static void count_under_mutex(struct racer *racer) {
    CHECK(pthread_mutex_lock(&board()->mutex) == 0);
    long before = board()->counters[LOCKED].value;
    compute_for(racer, 10 << pick(racer, 7));
    board()->counters[LOCKED].value = before + 1;
    CHECK(pthread_mutex_unlock(&board()->mutex) == 0);
    racer->attempts[LOCKED]++;
    see(racer, before);
}

static void wait_for_change(struct racer *racer) {
    volatile uint64_t *word = first_word(pick(racer, 2));
    struct timespec patience = {0, 300000};
    long result = syscall(SYS_futex, word, pick(racer, 2) ? FUTEX_WAIT : FUTEX_WAKE, (int)*word, &patience);
    CHECK(result >= 0 || errno == EAGAIN || errno == ETIMEDOUT || errno == EINTR);
    see(racer, result < 0 ? -errno : result);
}

static void pass_through_pipe(struct racer *racer) {
    int ends[2];
    long size = 2 + pick(racer, PAGE - 2);
    CHECK(pipe(ends) == 0);
    CHECK(write(ends[1], pick_place(racer, size), size) == size);
    compute(racer);
    char *place = pick_place(racer, size);
    CHECK(read(ends[0], place, size) == size);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
    see(racer, digest(place, size));
}

static void write_behind_mapping(struct racer *racer) {
    if (has_descriptor(&board_object)) {
        char *place = pick_place(racer, sizeof racer->digest);
        CHECK(pwrite(board_object.handle, &racer->digest, sizeof racer->digest, place - board_object.view) ==
              sizeof racer->digest);
        see(racer, *(volatile char *)place);
    }
}

static void nap_on_shared_time(struct racer *racer) {
    struct timespec *nap = &board()->naps[racer->worker];
    *nap = (struct timespec){0, pick(racer, 500000)};
    CHECK(nanosleep(nap, nap) == 0 || errno == EINTR);
    see(racer, nap->tv_nsec);
    CHECK(clock_gettime(CLOCK_MONOTONIC, (struct timespec *)first_word(pick(racer, FIELD_PAGES))) == 0);
}

static void use_second_view(struct racer *racer) {
    char *view = map_view(&board_object);
    long page = pick(racer, FIELD_PAGES);
    compute(racer);
    *(volatile uint64_t *)(view + page * PAGE) = racer->digest;
    see(racer, *first_word(page));
    unmap_view(&board_object, view);
}

// The program's own protection must hold, whatever the recorder does to the page.
static void fault_on_own_protection(struct racer *racer) {
    if (racer->has_company) {
        return;
    }
    volatile uint64_t *word = first_word(pick(racer, FIELD_PAGES));
    bool is_readable = pick(racer, 2);
    mask_async_signals(SIG_BLOCK);
    protected_page = (char *)word;
    CHECK(mprotect(protected_page, PAGE, is_readable ? PROT_READ : PROT_NONE) == 0);
    compute(racer);
    see(racer, *word);
    CHECK((protected_page != NULL) == is_readable);
    *word = racer->digest;
    CHECK(protected_page == NULL);
    mask_async_signals(SIG_UNBLOCK);
}

static void move_mapping(struct racer *racer) {
    if (!racer->has_company) {
        mask_async_signals(SIG_BLOCK);
        move_view(pick(racer, 3) ? &board_object : &table_object);
        mask_async_signals(SIG_UNBLOCK);
    }
}
