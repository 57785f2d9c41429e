// calls PORT getppid|clock|clock-generated [dispatch]: makes as many empty system calls or clock reads as each client
// asks for, and tells it their rate in CPU time. With clock-generated it has run generated code before. With dispatch
// it turns on Syscall User Dispatch and lets every call through, which is the least that a recorded call can cost.
#include "load.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static void run_generated_code(void) {
    enum { RETURN = 0xc3 };
    unsigned char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(code != MAP_FAILED, "map code");
    *(volatile unsigned char *)code = RETURN;
    ((void (*)(void))code)();
}

static void answer(int client, int reads_clock) {
    char request[32] = "";
    long calls = read(client, request, sizeof request - 1) > 0 ? atol(request) : 0;
    double start = read_clock(CLOCK_THREAD_CPUTIME_ID);
    for (long call = 0; call < calls; call++) {
        reads_clock ? (void)read_clock(CLOCK_MONOTONIC) : (void)getppid();
    }
    dprintf(client, "requests: %ld rate: %.0f\n", calls, calls / (read_clock(CLOCK_THREAD_CPUTIME_ID) - start));
}

int main(int count, char **arguments) {
    require(count == 3 || count == 4, "use these arguments");
    require(count == 3 || prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 1L, 1L << 62, 0L) == 0, "dispatch");
    if (strcmp(arguments[2], "clock-generated") == 0) {
        run_generated_code();
    }
    signal(SIGPIPE, SIG_IGN);
    struct sockaddr_in address = loopback(atoi(arguments[1]));
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 1) == 0, "listen");
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        answer(client, strcmp(arguments[2], "getppid") != 0);
    }
}
