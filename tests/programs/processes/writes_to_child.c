// A parent writes to the memory of children that wait in a call, compute, or are stopped, by each route there is.
#include "check.h"
#include <sys/ptrace.h>
#include <sys/uio.h>

enum route { MEMORY_FILE, VECTORS, POKE };
enum state { WAITING, SPINNING, STOPPED, NEWBORN };

static volatile long word;

static void put(enum route route, pid_t child, long value) {
    if (route == MEMORY_FILE) {
        char path[64];
        sprintf(path, "/proc/%d/mem", child);
        int memory = open(path, O_WRONLY);
        CHECK(pwrite(memory, &value, sizeof value, (long)&word) == sizeof value && close(memory) == 0);
    } else if (route == VECTORS) {
        const struct iovec from = {&value, sizeof value}, to = {(void *)&word, sizeof word};
        CHECK(process_vm_writev(child, &from, 1, &to, 1, 0) == sizeof value);
    } else {
        CHECK(ptrace(PTRACE_SEIZE, child, 0, 0) == 0 && ptrace(PTRACE_INTERRUPT, child, 0, 0) == 0);
        CHECK(waitpid(child, NULL, 0) == child && ptrace(PTRACE_POKEDATA, child, &word, value) == 0);
        CHECK(ptrace(PTRACE_DETACH, child, 0, 0) == 0);
    }
}

static void write_to_child(enum route route, enum state state) {
    int ready[2], finish[2];
    long value;
    CHECK(pipe(ready) == 0 && pipe(finish) == 0);
    fill_random(&value, sizeof value);
    pid_t child = fork_child();
    if (child == 0) {
        long spins = 0;
        send_byte(ready[1], 'r');
        if (state == STOPPED) {
            raise(SIGSTOP);
        }
        while (state == SPINNING && !word) {
            spins++;
        }
        receive_byte(finish[0]);
        printf("got %ld after %ld\n", word, spins);
        exit(word != value);
    }
    if (state != NEWBORN) {
        receive_byte(ready[0]);
    }
    CHECK(state != STOPPED || waitpid(child, NULL, WUNTRACED) == child);
    put(route, child, value);
    CHECK(state != STOPPED || kill(child, SIGCONT) == 0);
    send_byte(finish[1], 'f');
    CHECK(reap(child) == 0 && word == 0);
}

// The descriptor goes on meaning the parent.
static void let_child_write_to_parent(void) {
    int memory = open("/proc/self/mem", O_WRONLY);
    pid_t child = fork_child();
    if (child == 0) {
        long value = getpid();
        exit(pwrite(memory, &value, sizeof value, (long)&word) != sizeof value || word != 0);
    }
    CHECK(reap(child) == 0 && word == child);
    show("from the child", word);
    word = 0;
}

static bool may_trace_children(void) {
    char scope = '0';
    int setting = open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY);
    return setting < 0 || (read(setting, &scope, 1) == 1 && scope < '2');
}

int main(void) {
    require(may_trace_children(), "ptrace");
    for (enum route route = MEMORY_FILE; route < POKE; route++) {
        for (enum state state = WAITING; state <= NEWBORN; state++) {
            write_to_child(route, state);
        }
    }
    write_to_child(POKE, WAITING);
    midpoint();
    let_child_write_to_parent();
    // From here on, children are in the parent's group.
    *map_memory(PAGE, MAP_SHARED, -1) = 1;
    write_to_child(MEMORY_FILE, WAITING);
    write_to_child(VECTORS, SPINNING);
}
