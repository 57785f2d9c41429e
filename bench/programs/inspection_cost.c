// What inspecting generated code costs. Run it under `forensics record`, as `inspection_cost PAIRS COMMAND...`.
// It runs the command in pairs, once under a seccomp filter that rules inspection out and once under one that does not,
// and compares their CPU time. `inspection_cost steps` and `inspection_cost faults` are commands that use up the
// budget.
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GET_MDWE = 66, NO_SUCH_OPTION = 9999, ROUNDS = 2000, PAGE = 4096 };

static int forbid_prctl(unsigned option) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, option, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static double cpu_ms(char **command, int is_inspected) {
    pid_t child = fork();
    if (child == 0) {
        int nowhere = open("/dev/null", O_WRONLY);
        if (forbid_prctl(is_inspected ? NO_SUCH_OPTION : GET_MDWE) == 0 && dup2(nowhere, 1) == 1 && dup2(1, 2) == 2) {
            execvp(command[0], command);
        }
        _exit(127);
    }
    int status;
    struct rusage used;
    if (wait4(child, &status, 0, &used) != child || status != 0) {
        fprintf(stderr, "%s failed\n", command[0]);
        exit(1);
    }
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e3 + (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e3;
}

// Each call of a page that has been written takes two faults, and a page with the bytes of RDRAND is stepped.
static int use_up_budget(int takes_steps) {
    // again: dec %edi; jne again; ret; rdrand %eax
    static const unsigned char loop[] = {0xff, 0xcf, 0x75, 0xfc, 0xc3, 0x0f, 0xc7, 0xf0};
    void *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int calls = takes_steps ? 1 : ROUNDS; code != MAP_FAILED && calls > 0; calls--) {
        ((void (*)(int))memcpy(code, loop, sizeof loop - (takes_steps ? 0 : 3)))(takes_steps ? ROUNDS : 1);
    }
    return code == MAP_FAILED;
}

int main(int count, char **arguments) {
    if (count == 2 && (!strcmp(arguments[1], "steps") || !strcmp(arguments[1], "faults"))) {
        return use_up_budget(arguments[1][0] == 's');
    }
    int pairs = count > 2 ? atoi(arguments[1]) : 0;
    if (pairs < 2) {
        fprintf(stderr, "usage: inspection_cost PAIRS COMMAND...\n");
        return 2;
    }
    double without = 0, added = 0, squares = 0;
    cpu_ms(arguments + 2, 1);
    for (int pair = 0; pair < pairs; pair++) {
        double ms[2];
        ms[pair % 2] = cpu_ms(arguments + 2, pair % 2);
        ms[!(pair % 2)] = cpu_ms(arguments + 2, !(pair % 2));
        without += ms[0] / pairs;
        added += (ms[1] - ms[0]) / pairs;
        squares += (ms[1] - ms[0]) * (ms[1] - ms[0]) / pairs;
    }
    double error = sqrt((squares - added * added) / (pairs - 1));
    printf("%.1f ms without, %+.1f ms (standard error %.1f) with inspection: %.3f\n", without, added, error,
           1 + added / without);
}
