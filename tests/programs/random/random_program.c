// Usage: random_program SEED. Follows the seed's plan of threads, processes, signals, mappings, I/O and races, prints a
// digest of all that each thread saw, and exits 0.
#include "data_actions.h"
#include "offspring_actions.h"
#include "signal_actions.h"

enum { LEVELS = 2, ALTERNATE_STACK_SIZE = 16 * PAGE };

static action *const actions[] = {signal_thread, signal_process,
                                  queue_signals, change_mask,
                                  start_ticks,   spin_until_timer,
                                  fault,         touch_memory,
                                  resize_memory, discard_page,
                                  allocate,      run_generated_code,
                                  race,          take_lock,
                                  write_file,    read_file,
                                  map_file,      pass_through_channel,
                                  look_outside,  nap};

enum { ACTIONS = sizeof actions / sizeof *actions };

static int create_scratch_file(void) {
    char name[32];
    snprintf(name, sizeof name, "scratch-%d", gettid());
    int fd = create_file(name, "");
    CHECK(unlink(name) == 0 && ftruncate(fd, FILE_SIZE) == 0);
    return fd;
}

static uint64_t act(uint64_t seed, int levels, bool has_midpoint) {
    struct actor actor = {.dice = {seed}, .levels = levels, .pages = 4, .file = create_scratch_file()};
    actor.memory = map_memory(actor.pages * PAGE, MAP_PRIVATE, -1);
    if (choose(&actor, 2)) {
        stack_t stack = {.ss_sp = map_memory(ALTERNATE_STACK_SIZE, MAP_PRIVATE, -1), .ss_size = ALTERNATE_STACK_SIZE};
        CHECK(sigaltstack(&stack, NULL) == 0);
    }

    // Each actor leaves out about a quarter of the actions, so that the rest meet each other more often.
    uint64_t enabled = next_random(&actor);
    enabled |= next_random(&actor);
    struct offspring children[MAX_OFFSPRING];
    int started = 0;
    long steps = 20 + choose(&actor, 20 + 30 * levels);
    for (long step = 0; step < steps; step++, steps_taken++) {
        if (has_midpoint && step == steps / 2) {
            midpoint();
        }
        long choice = choose(&actor, ACTIONS + 2);
        if (choice < ACTIONS) {
            if (enabled >> choice & 1) {
                actions[choice](&actor);
            }
        } else if (choice == ACTIONS && started > 0) {
            signal_offspring(&children[choose(&actor, started)]);
        } else if (started < MAX_OFFSPRING * levels / LEVELS) {
            start_offspring(&actor, &children[started++]);
        }
    }

    for (int i = 0; i < started; i++) {
        observe(&actor, finish_offspring(&children[i]));
    }
    observe(&actor, signal_digest);
    observe(&actor, digest(actor.memory, actor.pages * PAGE));
    CHECK(munmap(actor.memory, actor.pages * PAGE) == 0 && close(actor.file) == 0);
    print_digest(seed, actor.digest);
    return actor.digest;
}

static uint64_t run_process(uint64_t seed, int levels, bool has_midpoint) {
    struct actor setup = {.dice = {seed}};
    install_handlers(&setup);
    counters = (long *)map_memory(PAGE, choose(&setup, 2) ? MAP_SHARED : MAP_PRIVATE, -1);
    return act(next_random(&setup), levels, has_midpoint);
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "--child") == 0) {
        uint64_t seed;
        int levels, result_fd;
        CHECK(sscanf(argv[2], "%lu %d %d", &seed, &levels, &result_fd) == 3);
        send_digest(result_fd, run_process(seed, levels, false));
        return 0;
    }
    printf("digest %016lx\n", run_process(seed_argument(argc, argv), LEVELS, true));
}
