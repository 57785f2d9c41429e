/*
 * Every `syscall` instruction leaves a note in a section that is not loaded. From these the recorder knows which calls
 * a seccomp filter must allow (dev.forensics.record.sandbox.AgentCalls), and the build fails if a note is missing.
 *
 * A note is eight words: the number, a bit for each argument that is constant, and the six arguments.
 * This file is also read by the assembler.
 */
#pragma once

/* In place of a number: the call is the program's own, or the recorder supplies its arguments. */
#define NOT_OWN_CALL -1

#ifdef __ASSEMBLER__
// clang-format off
.set known_arguments, 0
.set note_flags, 0

/* Sets a register that the next OWN_CALL takes as its argument number `index`. */
.macro ARGUMENT index, value, register
    .if (\value) == 0
    xor %\register, %\register
    .else
    mov $(\value), %\register
    .endif
    .set known_arguments, known_arguments | 1 << \index
    .set argument_\index, \value
.endm

.macro NOTED_SYSCALL number
    syscall
    .pushsection .call_notes, ""
    .quad \number, known_arguments | note_flags
    .irp index, 0, 1, 2, 3, 4, 5
    .if known_arguments >> \index & 1
    .quad argument_\index
    .else
    .quad 0
    .endif
    .endr
    .popsection
    .set known_arguments, 0
.endm

.macro OWN_CALL number
    mov $\number, %eax
    NOTED_SYSCALL \number
.endm
// clang-format on
#else

#define CALL_NOTE                                                                                                      \
    ".pushsection .call_notes, \"\"\n"                                                                                 \
    ".quad %p[noted], %p[known], %p[a], %p[b], %p[c], %p[d], %p[e], %p[f]\n"                                           \
    ".popsection\n"
#define IS_KNOWN(value) __builtin_constant_p(value)
#define IF_KNOWN(value) (IS_KNOWN(value) ? (value) : 0)
#define CALL_NOTE_OPERANDS(number, A, B, C, D, E, F)                                                                   \
    [noted] "n"(number),                                                                                               \
        [known] "n"(IS_KNOWN(A) | IS_KNOWN(B) << 1 | IS_KNOWN(C) << 2 | IS_KNOWN(D) << 3 | IS_KNOWN(E) << 4 |          \
                    IS_KNOWN(F) << 5),                                                                                 \
        [a] "n"(IF_KNOWN(A)), [b] "n"(IF_KNOWN(B)), [c] "n"(IF_KNOWN(C)), [d] "n"(IF_KNOWN(D)), [e] "n"(IF_KNOWN(E)),  \
        [f] "n"(IF_KNOWN(F))
/* A call is the agent's own if the source spells out its number, whatever the optimizer finds out later. */
#define NOTED_NUMBER(number) __builtin_choose_expr(__builtin_constant_p(number), number, NOT_OWN_CALL)
#endif
