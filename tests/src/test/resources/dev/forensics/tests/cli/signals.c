// Prints the number of each signal that it gets, and whether a terminal or a process sent it. SIGTERM ends it.
#include <signal.h>
#include <stdio.h>

int main(void) {
    sigset_t all;
    siginfo_t info;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    while (sigwaitinfo(&all, &info) != SIGTERM) {
        printf("%d from a %s\n", info.si_signo, info.si_code == SI_KERNEL ? "terminal" : "process");
    }
    return 7;
}
