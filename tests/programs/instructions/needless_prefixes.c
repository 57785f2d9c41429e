// Runs RDTSC, CPUID and RDRAND with prefixes that change nothing, in its file and in generated code.
#include "check.h"
#include "unconfined.h"

#include <cpuid.h>

// data16 rex.W rdtsc; ret
static const unsigned char COUNTER[] = {0x66, 0x48, 0x0f, 0x31, 0xc3};
// push %rbx; mov $1, %eax; cs rex cpuid; mov %ebx, %eax; pop %rbx; ret
static const unsigned char CORE[] = {0x53, 0xb8, 1, 0, 0, 0, 0x2e, 0x40, 0x0f, 0xa2, 0x89, 0xd8, 0x5b, 0xc3};

unsigned counter_in_file(void), random_in_file(void);
// On a page of their own, since other code there would use up the budget of inspection.
__asm__(".pushsection .text.prefixed, \"ax\"; .balign 4096\n"
        "counter_in_file: .cfi_startproc; .byte 0x48; rdtsc; ret; .cfi_endproc\n"
        "random_in_file: .cfi_startproc; .byte 0x3e; rdrand %eax; ret; .cfi_endproc\n"
        ".balign 4096; .popsection");

static unsigned generated(const void *code, size_t size) {
    return ((unsigned (*)(void))map_code(code, size))();
}

int main(void) {
    require_inspection_of_files();
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    for (int round = 0; round < 2; round++) {
        show("counter in the file", counter_in_file());
        show("random in the file", c & bit_RDRND ? random_in_file() : 0);
        show("generated counter", generated(COUNTER, sizeof COUNTER));
        show("generated core", generated(CORE, sizeof CORE));
        if (round == 0) {
            midpoint();
        }
    }
}
