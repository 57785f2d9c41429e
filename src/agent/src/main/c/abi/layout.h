/*
 * Where the agent lives. The addresses are the same in every process, recorded or replayed, so a trampoline in a
 * checkpoint finds the replay agent where it found the recording one. The range lies between position-independent
 * executables and the mmap area, clear of AddressSanitizer's shadow and allocator.
 *
 *   AGENT_START   large scratch buffers (recording), shared objects (replay)
 *   THREADS_START one block per thread. x86/entry.S knows such a block by the top 24 bits of its address.
 *   ARENA_START   the service's arena
 *   BUFFER_START  the process's event buffer
 *   FEED_START    the event feed (replay)
 *   BOOT_PAGE     used by the injection stub only
 *   RINGS_START   what is known of each io_uring and AIO context
 *   MIRRORS_START shared pages that have a private copy in their place
 *   TEXT_START    code, then data
 *
 * This file is also read by the assembler.
 */
#pragma once

#define AGENT_START 0x690000000000
#define THREADS_START 0x69f000000000
#define ARENA_START 0x6a0000000000
#define BUFFER_START 0x6a0080000000
#define FEED_START 0x6a0100000000
#define BOOT_PAGE 0x6a0180000000
#define RINGS_START 0x6a01a0000000
#define MIRRORS_START 0x6a01c0000000
#define TEXT_START 0x6a0200000000
#define TEXT_BYTES 0x30000
#define DATA_START (TEXT_START + TEXT_BYTES)
#define DATA_BYTES 0x70000
#define AGENT_END (DATA_START + DATA_BYTES)

/* Incidents contain the first two addresses, so they never change. */
#define SYSCALL_ENTRY (TEXT_START + 0)
#define VDSO_ENTRY (TEXT_START + 16)
#define THREAD_ENTRY (TEXT_START + 32)
#define STEP_PAD (TEXT_START + 48)
#define STEP_PAD_BYTES 16
#define SYSCALL_INSTRUCTION_BYTES 2
/* From here on, the prefix of a program's seccomp filter allows some calls. */
#define OWN_CODE_START (TEXT_START + 256)
/* In a note of x86/call_notes.h, beside the bits for its arguments. */
#define NOTE_IS_OF_STUB 0x100
/* In replay: the replayer's own calls, the end and the start of a run of events, and the wait for a turn. */
#define SYSCALL_GADGET (TEXT_START + 32)
#define FEED_TRAP (TEXT_START + 48)
#define FEED_ENTRY (TEXT_START + 64)
#define TURN_GADGET (TEXT_START + 80)

#define PAGE_BYTES 4096
#define MAX_THREADS 32768
#define THREAD_BLOCK_BYTES 0x50000
#define THREAD_STACK_TOP 0x10000
#define THREAD_SIGNAL_STACK_BYTES 0x10000
#define THREAD_SCRATCH_OFFSET (THREAD_STACK_TOP + THREAD_SIGNAL_STACK_BYTES)
/* Later threads have less room, and the kernel writes in place what does not fit. */
#define LARGE_SCRATCH_BYTES 0x10000000
#define THREADS_WITH_LARGE_SCRATCH 2048
#define LATER_SCRATCH_BYTES 0x800000
#define TRAMPOLINE_AREA_BYTES 0x10000

/* The boot page, which the recorder fills while the stub runs. */
#define BOOT_SOCKETS 0
#define BOOT_COMPONENTS 8
#define BOOT_MESSAGE 64
#define BOOT_CONTROL 128
#define BOOT_DESCRIPTORS (BOOT_CONTROL + 16)
#define BOOT_MAPPINGS 256
#define BOOT_MAPPING_BYTES 48

/* struct registers, in the order of the instruction encoding. */
#define REG_RAX 0
#define REG_RCX 8
#define REG_RDX 16
#define REG_RBX 24
#define REG_RSP 32
#define REG_RBP 40
#define REG_RSI 48
#define REG_RDI 56
#define REG_R8 64
#define REG_R9 72
#define REG_R10 80
#define REG_R11 88
#define REG_R12 96
#define REG_R13 104
#define REG_R14 112
#define REG_R15 120
#define REG_RIP 128
#define REG_FLAGS 136
#define REG_FS 144
#define REGISTERS_BYTES 152

/* The fields of struct thread that assembly code uses. */
#define THREAD_SELF 152
#define THREAD_STACK 160
#define THREAD_MASK 168
#define THREAD_INTERRUPTED 176
#define THREAD_FILTER 184

/* What an interruptible call returns when a signal came first. Above every errno, as in the kernel. */
#define CALL_NOT_MADE 512
