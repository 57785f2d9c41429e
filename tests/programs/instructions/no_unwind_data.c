// Reads the time-stamp counter in code that has no symbol or unwind data and is reached only through a pointer.
#include "check.h"
#include "unconfined.h"

// The table after the code is the same bytes, and must stay so.
__asm__(".text; .balign 4096; .Lcode: rdtsc; ret; .Ltable: .byte 0x0f, 0x31, 0xc3; .balign 4096\n"
        ".data; .balign 8; counter: .quad .Lcode; table: .quad .Ltable; .text");
extern unsigned (*volatile counter)(void);
extern const unsigned char *volatile table;

int main(void) {
    require_inspection_of_files();
    unsigned first = counter();
    midpoint();
    unsigned second = counter();
    CHECK(first != second && table[0] == 0x0f && table[1] == 0x31);
    printf("%u %u\n", first, second);
}
