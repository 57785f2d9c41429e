// Usage: racing_program SEED. Two to four workers race on shared memory as the seed says. Each prints a digest of all
// that it saw, and the program prints how many updates were lost.
#include "kernel_races.h"
#include "memory_races.h"

#include <sys/prctl.h>

enum { ROUNDS = 8, STEPS_IN_ALL = 320, GUEST_STEPS = 16 };

static action *const actions[] = {count_plainly,
                                  count_across_computing,
                                  count_atomically,
                                  swap_words,
                                  move_vectors,
                                  move_strings,
                                  cross_pages,
                                  read_table,
                                  write_table_rarely,
                                  signal_worker,
                                  compute_under_alarm,
                                  count_across_call,
                                  count_under_mutex,
                                  wait_for_change,
                                  pass_through_pipe,
                                  write_behind_mapping,
                                  nap_on_shared_time,
                                  use_second_view,
                                  fault_on_own_protection,
                                  move_mapping};

enum { ACTIONS = sizeof actions / sizeof *actions };

// A bit for each action. A seed leaves out about a quarter, so that the rest meet each other more often.
static uint64_t enabled;

static void take_steps(struct racer *racer, int steps) {
    for (int step = 0; step < steps; step++) {
        long choice = pick(racer, ACTIONS);
        if (pick(racer, 2)) {
            compute(racer);
        }
        if (enabled >> choice & 1) {
            actions[choice](racer);
        }
    }
}

static void finish(struct racer *racer) {
    for (int update = 0; update < UPDATES; update++) {
        __atomic_fetch_add(&board()->attempts[update], racer->attempts[update], __ATOMIC_SEQ_CST);
    }
    print_digest(racer->dice.state, fold(racer->digest, signal_digest));
}

// A second thread or a further worker, which goes to no meeting.
static void *run_guest(void *racer) {
    take_steps(racer, GUEST_STEPS);
    finish(racer);
    return NULL;
}

// Waits for the other workers: in a loop whose turns are all alike, in one that counts them, or asleep.
static void meet(struct racer *racer, int meeting) {
    volatile int *arrivals = &board()->arrivals;
    int everyone = (meeting + 1) * workers;
    long manner = pick(racer, 6);
    if (__atomic_add_fetch(arrivals, 1, __ATOMIC_SEQ_CST) == everyone) {
        CHECK(syscall(SYS_futex, arrivals, FUTEX_WAKE, INT_MAX) >= 0);
    }
    while (manner == 0 && *arrivals < everyone) {
        _mm_pause();
    }
    for (int seen; (seen = *arrivals) < everyone;) {
        if (manner == 1) {
            see(racer, seen);
        } else {
            CHECK(syscall(SYS_futex, arrivals, FUTEX_WAIT, seen, NULL) == 0 || errno == EAGAIN || errno == EINTR);
        }
    }
}

// All workers have the same `common` dice, so after a meeting they do the same thing at the same time.
static void run_worker(int worker, uint64_t seed, struct dice common) {
    struct racer racer = {.dice = {seed}, .worker = worker};
    struct racer guest = {.dice = {roll(&racer.dice)}, .worker = worker};
    bool has_thread = roll(&common) % (4 * workers) == (uint64_t)worker;
    bool has_child = !has_thread && pick(&racer, 4) == 0;
    int guest_round = pick(&racer, ROUNDS);
    pthread_t thread = 0;
    pid_t child = 0;
    board()->pids[worker] = getpid();
    for (long moves = pick(&racer, 3); moves > 0; moves--) {
        move_mapping(&racer);
    }

    for (int round = 0; round < ROUNDS; round++) {
        meet(&racer, round);
        action *const openings[] = {cross_pages, count_across_computing, actions[roll(&common) % ACTIONS]};
        openings[roll(&common) % 3](&racer);
        if (round == guest_round && has_thread) {
            racer.has_company = guest.has_company = true;
            thread = start_thread(run_guest, &guest);
        } else if (round == guest_round && has_child && (child = fork_child()) == 0) {
            run_guest(&guest);
            _exit(0);
        }
        take_steps(&racer, STEPS_IN_ALL / ROUNDS / workers);
        if (round == guest_round + 1 && racer.has_company) {
            join_thread(thread);
            racer.has_company = false;
        }
    }

    if (racer.has_company) {
        join_thread(thread);
    }
    CHECK(child == 0 || reap(child) == 0);
    // Nobody sends signals after this.
    meet(&racer, ROUNDS);
    finish(&racer);
}

static void create_shared_memory(struct dice *dice) {
    board_object = create_object("board", roll(dice) % SHARINGS, sizeof(struct board));
    size_t table_size = 256 * 1024 << roll(dice) % 5;
    table_object = create_object("table", roll(dice) % SHARINGS, table_size);
    for (size_t i = 0; i < table_size / sizeof(uint64_t); i += 7) {
        *table_word(i) = i;
    }
    pthread_mutexattr_t shared;
    CHECK(pthread_mutexattr_init(&shared) == 0 && pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED) == 0);
    CHECK(pthread_mutex_init(&board()->mutex, &shared) == 0);
}

static long lost(enum update update) {
    return board()->attempts[update] - board()->counters[update].value;
}

int main(int argc, char **argv) {
    struct dice dice = {seed_argument(argc, argv)};
    workers = 2 + roll(&dice) % (MAX_WORKERS - 1);
    enabled = roll(&dice);
    enabled |= roll(&dice);
    create_shared_memory(&dice);
    handle(SIGUSR1, on_signal, SA_RESTART);
    handle(SIGALRM, on_signal, SA_RESTART);
    handle(SIGSEGV, on_fault, 0);

    struct dice common = {roll(&dice)};
    for (int worker = 0; worker < workers; worker++) {
        uint64_t seed = roll(&dice);
        if (fork_child() == 0) {
            CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
            run_worker(worker, seed, common);
            _exit(0);
        }
    }
    // The first worker that fails ends the program, since the others would wait for it.
    bool is_past_midpoint = false;
    for (int left = workers; left > 0;) {
        if (!is_past_midpoint && *(volatile int *)&board()->arrivals >= workers * ROUNDS / 2) {
            midpoint();
            is_past_midpoint = true;
        }
        int status;
        if (waitpid(-1, &status, is_past_midpoint ? 0 : WNOHANG) > 0) {
            CHECK(status == 0);
            left--;
        } else {
            sleep_ms(10);
        }
    }

    CHECK(lost(ATOMIC) == 0 && lost(LOCKED) == 0);
    show("field", digest(board()->field, FIELD_SIZE));
    show("updates lost across a call:", lost(ACROSS_CALL));
    show("updates lost without a call:", lost(PLAIN) + lost(ACROSS_COMPUTING));
}
