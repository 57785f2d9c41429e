// Has the bytes of rdtsc, cpuid and syscall inside other instructions, where they must stay.
#include "check.h"

NOINLINE static uint64_t constant(void) {
    uint64_t value;
    __asm__ volatile("movabs $0x050fa20f310f310f, %0" : "=r"(value));
    return value;
}

int main(void) {
    static volatile uint64_t complement = ~0x050fa20f310f310fUL;
    CHECK(constant() == ~complement);
    midpoint();
    CHECK(constant() == ~complement);
    show("constant", constant());
}
