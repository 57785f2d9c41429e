// Finds its registers, flags and red zone unchanged after calls, from a cold site and a hot one.
#include "check.h"

// Returns 0 when a call changed nothing but rax, rcx and r11.
long damage_from_call(void);
__asm__(".pushsection .text\n"
        "damage_from_call: .cfi_startproc\n"
        ".irp r, rdi, rsi, rdx, r8, r9, r10; mov $0x1234567, %\\r; .endr\n"
        ".irp at, 8, 16, 64, 128; mov %rdi, -\\at(%rsp); .endr\n"
        ".irp n, 0, 1, 8, 15; movq %rdi, %xmm\\n; .endr\n"
        "stc; mov $110, %eax; syscall\n"
        "mov $1, %eax; jnc 1f\n"
        ".irp r, rdi, rsi, rdx, r8, r9, r10; cmp $0x1234567, %\\r; jne 1f; .endr\n"
        ".irp at, 8, 16, 64, 128; cmp %rdi, -\\at(%rsp); jne 1f; .endr\n"
        ".irp n, 0, 1, 8, 15; movq %xmm\\n, %rcx; cmp %rdi, %rcx; jne 1f; .endr\n"
        "xor %eax, %eax\n"
        "1: ret; .cfi_endproc\n"
        ".popsection");

int main(void) {
    for (int i = 0; i < 2000; i++) {
        CHECK(damage_from_call() == 0);
        if (i == 1000) {
            midpoint();
        }
    }
    show("parent", getppid());
}
