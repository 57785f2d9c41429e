// Sets a limit on its address space, and uses all of it: with threads, a large read, a child and a new program.
// differs: /proc shows the limit with the agent's memory added
// harmed when detached: so does getrlimit then
// harmed when killed: and after an exec that no recorder follows
#include "check.h"
#include <sys/resource.h>

enum { THREADS = 12, STACK_BYTES = 16 * PAGE, READ_BYTES = 2 * MIB };
#define SPARE_BYTES (16 * MIB)

static pthread_barrier_t barrier;

// The agent's memory has names, apart from its trampolines, which are the only anonymous code here.
static long own_bytes(void) {
    static char line[512];
    long total = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        unsigned long start, end, inode;
        char access[5];
        CHECK(sscanf(line, "%lx-%lx %4s %*s %*s %lu", &start, &end, access, &inode) == 4);
        bool is_trampoline = access[2] == 'x' && inode == 0 && !strchr(line, '[');
        total += strstr(line, "forensics-") || is_trampoline || strstr(line, "vsyscall") || access[3] == 's'
                     ? 0
                     : end - start;
    }
    fclose(maps);
    return total;
}

static void use_all_of(rlim_t expected) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == expected && limit.rlim_max == expected);
    CHECK(syscall(SYS_getrlimit, RLIMIT_AS, &limit) == 0 && limit.rlim_max == expected);
    long left = (long)expected - own_bytes();
    CHECK_FAILS(mmap(NULL, left + MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), ENOMEM);
    char *all = map_memory(left, MAP_PRIVATE, -1);
    int zeros = open("/dev/zero", O_RDONLY);
    CHECK(read(zeros, all, READ_BYTES) == READ_BYTES);
    CHECK(munmap(all, left) == 0);
}

static void *wait_for_end(UNUSED void *argument) {
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(int count, char **arguments) {
    if (count > 1) {
        use_all_of(strtoul(arguments[1], NULL, 10));
        puts("the new program had all of it");
        return 0;
    }
    rlim_t bytes = own_bytes() + SPARE_BYTES;
    CHECK_FAILS(setrlimit(RLIMIT_AS, &((struct rlimit){bytes + 1, bytes})), EINVAL);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}) == 0);
    pthread_attr_t small;
    pthread_t thread;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, STACK_BYTES) == 0);
    CHECK(pthread_barrier_init(&barrier, NULL, THREADS + 1) == 0);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&thread, &small, wait_for_end, NULL) == 0);
    }
    midpoint();
    pid_t child = fork_child();
    use_all_of(bytes);
    if (child == 0) {
        char text[32];
        snprintf(text, sizeof text, "%lu", (unsigned long)bytes);
        exec_self(text);
    }
    CHECK(reap(child) == 0);
}
