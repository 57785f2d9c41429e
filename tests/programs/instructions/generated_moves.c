// Runs each form of moving a word in generated code that is stepped, and the same code from its file. Some forms fault,
// and some run with alignment checks on.
#include "check.h"

#include <setjmp.h>

enum { WORDS = 16 };

// long moves(long words[WORDS], long *source), and then the bytes of RDRAND.
extern const char moves[], moves_end[];
__asm__(".balign 16; moves: .cfi_startproc\n"
        "mov (%rsi), %rax; mov 4(%rsi), %r8d; mov %r8, 8(%rdi); mov %eax, 16(%rdi)\n"
        "push %rbx; push %r12; push %rbp; push %r13; push %r14; push %r15\n"
        "mov %rax, %rbx; mov %ebx, %r12d; {load} mov %r12, %rbp; {load} mov %eax, %r13d; mov %rbx, %r9\n"
        "mov %rdi, %r14; mov $3, %r15d; mov %rbp, (%r14, %r15, 8); mov %r13, 32(%r14)\n"
        "lea -5(%r9, %r15, 4), %rcx; lea 0x12345678(%rbx), %edx; lea 7(, %r15, 8), %r10\n"
        "mov %rcx, 40(%rdi); mov %rdx, 48(%rdi); mov %r10, 56(%rdi); mov 1f(%rip), %r11; mov %r11, 64(%rdi)\n"
        "mov %rdi, %r12; mov %rdi, %r13; mov %rax, (%r12); mov (%r13), %rsi; mov %rsi, 73(%rdi)\n"
        "push %rsp; pop %rcx; sub %rsp, %rcx; mov %rcx, 88(%rdi); push %rsp; pop %rsp\n"
        "push %r9; mov (%rsp), %ecx; pop %r10; mov %rcx, 96(%rdi); mov %r10, 104(%rdi); mov %ax, 112(%rdi)\n"
        "pushf; orl $0x40000, (%rsp); popf; mov 1f(%rip), %r11; lea 0x100(%r11), %r11; pushf; pop %rcx\n"
        "mov %ecx, %edx; and $0x40100, %edx; mov %rdx, 120(%rdi); and $~0x40000, %ecx; push %rcx; popf\n"
        "pop %r15; pop %r14; pop %r13; pop %rbp; pop %r12; pop %rbx; ret; .cfi_endproc\n"
        ".balign 8; 1: .quad 0x1122334455f0c70f; moves_end:");

typedef long mover(void *words, const void *source);

static sigjmp_buf escape;
static volatile long fault_pc;

HANDLER(on_fault) {
    fault_pc = SAVED_REGISTER(REG_RIP);
    siglongjmp(escape, 1);
}

static long offset_of_fault(const void *code, void *words, const void *source) {
    CHECK(sigsetjmp(escape, 1) || !((mover *)code)(words, source));
    return fault_pc - (long)code;
}

int main(void) {
    static const long source = 0x8877665584332211;
    long expected[WORDS] = {0}, words[WORDS] = {0};
    mover *generated = map_code(moves, moves_end - moves);
    CHECK(generated(words, &source) == ((mover *)moves)(expected, &source));
    CHECK(!memcmp(words, expected, sizeof words));
    midpoint();
    handle(SIGSEGV, on_fault, 0);
    CHECK(offset_of_fault(generated, words, NULL) == 0);
    void *read_only = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(offset_of_fault(generated, read_only, &source) == offset_of_fault(moves, read_only, &source));
    show("digest", digest(words, sizeof words));
}
