/* Leaf routines of both agents. None uses a vector register or the stack. */
    .text
    .globl memcpy, memset, guarded_copy, guarded_checksum, guarded_exchange
    .globl guarded_store_pair, guarded_touch, guarded_start, guarded_end, guarded_failure

memcpy:
    mov %rdi, %rax
    mov %rdx, %rcx
    rep movsb
    ret

memset:
    mov %rdi, %r8
    mov %esi, %eax
    mov %rdx, %rcx
    rep stosb
    mov %r8, %rax
    ret

guarded_start:
guarded_copy:
    /* Starting a string move costs more than a short loop. */
    cmp $64, %rdx
    ja 3f
    cmp $8, %rdx
    jb 2f
    /* The last word may overlap the one before. */
    xor %ecx, %ecx
    sub $8, %rdx
1:  mov (%rsi, %rcx), %rax
    mov %rax, (%rdi, %rcx)
    add $8, %rcx
    cmp %rdx, %rcx
    jb 1b
    mov (%rsi, %rdx), %rax
    mov %rax, (%rdi, %rdx)
    xor %eax, %eax
    ret
2:  test %rdx, %rdx
    jz 5f
4:  movzbl (%rsi), %eax
    mov %al, (%rdi)
    inc %rsi
    inc %rdi
    dec %rdx
    jnz 4b
    jmp 5f
3:  mov %rdx, %rcx
    rep movsb
5:  xor %eax, %eax
    ret

guarded_store_pair:
    mov %rsi, (%rdi)
    mov %rdx, 8(%rdi)
    xor %eax, %eax
    ret

/* CRC-32C, starting from zero and not inverted. */
guarded_checksum:
    xor %eax, %eax
    jmp 2f
1:  crc32q (%rdi), %rax
    add $8, %rdi
    sub $8, %rsi
2:  cmp $8, %rsi
    jae 1b
    jmp 4f
3:  crc32b (%rdi), %eax
    inc %rdi
    dec %rsi
4:  test %rsi, %rsi
    jnz 3b
    ret

guarded_touch:
    lock orb $0, (%rdi)
    xor %eax, %eax
    ret

    .globl guarded_rdpmc, guarded_rdpru, guarded_rdrand, guarded_rdseed, guarded_rdpid, guarded_sgdt, guarded_sidt
guarded_rdpmc:
    mov %edi, %ecx
    rdpmc
    jmp 1f
guarded_rdpru:
    mov %edi, %ecx
    rdpru
    setc 8(%rsi)
1:  mov %eax, (%rsi)
    mov %edx, 4(%rsi)
    xor %eax, %eax
    ret

guarded_rdrand:
    rdrand %rcx
    jmp 1f
guarded_rdseed:
    rdseed %rcx
1:  mov %rcx, (%rdi)
    setc %al
    movzbl %al, %eax
    ret

guarded_rdpid:
    rdpid %rax
    mov %rax, (%rdi)
    xor %eax, %eax
    ret

guarded_sgdt:
    sgdt (%rdi)
    xor %eax, %eax
    ret

guarded_sidt:
    sidt (%rdi)
    xor %eax, %eax
    ret

    .globl guarded_load, guarded_store
guarded_load:
    test %edx, %edx
    jnz 1f
    mov (%rdi), %eax
    jmp 2f
1:  mov (%rdi), %rax
2:  mov %rax, (%rsi)
    xor %eax, %eax
    ret

guarded_store:
    test %edx, %edx
    jnz 1f
    mov %esi, (%rdi)
    jmp 2f
1:  mov %rsi, (%rdi)
2:  xor %eax, %eax
    ret

guarded_exchange:
    mov %esi, %eax
    lock cmpxchg %edx, (%rdi)
    ret
guarded_end:

guarded_failure:
    mov $-1, %rax
    ret

    .section .note.GNU-stack, "", @progbits
