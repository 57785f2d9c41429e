/* Runs the assembly function `subject` after writing blocks from stdin into its own memory. A block is an address,
 * a length and that many bytes. Each int3, each fault and the subject's return write one State to stdout. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { PAGE = 4096, RED_ZONE = 128, ARITHMETIC_AND_DIRECTION_FLAGS = 0xCD5, HAS_RESTORER = 0x04000000 };

struct State {
    uint64_t signal, rip, flags, registers[16], red_zone[RED_ZONE / 8];
};

extern char finished[], restorer[];
extern void run_subject(void);
uint64_t resume_at; /* where to go on after an int3, if not directly behind it */
static char signal_stack[1 << 16];

__asm__(".intel_syntax noprefix\n"
        ".pushsection .bss; .balign 16; .skip 4096; stack_top: .text\n"
        "run_subject: lea rsp, [rip + stack_top]; push 0x202; popfq; .set value, 0x1122334455667700\n"
        ".irp name, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "movabs \\name, value; .set value, value + 1\n"
        ".endr\n"
        "call subject; int3\n"
        "finished: restorer: mov eax, 15; syscall\n"
        ".popsection; .att_syntax\n");

static long call(long number, long a, long b, long c, long d) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = -1;
    register long r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static void report(int signal, siginfo_t *info, ucontext_t *context) {
    static const int order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    static struct State state;
    greg_t *registers = context->uc_mcontext.gregs;
    (void)info;
    state.signal = signal;
    state.rip = registers[REG_RIP];
    state.flags = registers[REG_EFL] & ARITHMETIC_AND_DIRECTION_FLAGS;
    for (int i = 0; i < 16; i++) {
        state.registers[i] = registers[order[i]];
        state.red_zone[i] = ((uint64_t *)(registers[REG_RSP] - RED_ZONE))[i];
    }
    call(SYS_write, 1, (long)&state, sizeof state, 0);
    if (signal != SIGTRAP || state.rip == (uint64_t)finished) {
        call(SYS_exit, 0, 0, 0, 0);
    }
    if (resume_at) {
        registers[REG_RIP] = resume_at;
    }
}

__attribute__((force_align_arg_pointer)) void _start(void) {
    long block[2] = {0, 0};
    long everything = PROT_READ | PROT_WRITE | PROT_EXEC;
    while (call(SYS_read, 0, (long)block, sizeof block, 0) == sizeof block) {
        for (long page = block[0] & -PAGE; page < block[0] + block[1]; page += PAGE) {
            if (call(SYS_mprotect, page, PAGE, everything, 0) != 0) {
                call(SYS_mmap, page, PAGE, everything, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED);
            }
        }
        if (call(SYS_read, 0, block[0], block[1], 0) != block[1]) {
            call(SYS_exit, 1, 0, 0, 0);
        }
    }
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    long action[] = {(long)report, SA_SIGINFO | SA_ONSTACK | HAS_RESTORER, (long)restorer, 0};
    call(SYS_sigaltstack, (long)&stack, 0, 0, 0);
    call(SYS_rt_sigaction, SIGTRAP, (long)action, 0, 8);
    call(SYS_rt_sigaction, SIGSEGV, (long)action, 0, 8);
    run_subject();
}
