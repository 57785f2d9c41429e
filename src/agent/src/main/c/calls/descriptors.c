/*
 * What is known about descriptors that the program writes to: whether one is the service's stdout or stderr, whether
 * its file is also mapped or is a process's memory, and whether calls on it have blocked. All but the last cost one
 * fstat in a descriptor's life.
 */
#include "calls/calls.h"
#include "log/log.h"
#include "requests/requests.h"
#include <asm/stat.h>
#include <linux/fcntl.h>
#include <linux/fs.h>

enum { REMEMBERED_DESCRIPTORS = 65536, FILE_TYPE_MASK = 0170000, REGULAR_FILE = 0100000 };
enum fact {
    IS_STDOUT = 1,
    IS_STDERR = 2,
    IS_INSPECTED = 4,
    IS_MAPPED = 8,
    HAS_BLOCKED = 16,
    MAY_BE_MEMORY = 32,
    IS_ANNOUNCED = 64
};

static u8 facts[REMEMBERED_DESCRIPTORS];
static u32 descriptor_limit, watched_generation;

static u32 descriptor_of(const struct call *call) {
    return (u32)call->arguments[call->row->descriptor_argument];
}

/* Only a change is written, so that the threads of an observed group seldom write here. */
static void remember(u32 descriptor, u8 fact) {
    if (descriptor < REMEMBERED_DESCRIPTORS && facts[descriptor] != fact) {
        facts[descriptor] = fact;
        for (u32 limit; (limit = LOAD(descriptor_limit)) <= descriptor;) {
            SWAP_IF(descriptor_limit, limit, descriptor + 1);
        }
    }
}

static u8 recall(u32 descriptor) {
    return descriptor < REMEMBERED_DESCRIPTORS ? facts[descriptor] : 0;
}

/* The recorder can tell for sure. Only procfs has no device and blocks of this size. */
static bool looks_like_memory_file(const struct stat *status) {
    enum { MAJOR_NUMBER = 0xfff00, PROC_BLOCK_BYTES = 1024 };
    return status->st_mode == (REGULAR_FILE | 0600) && status->st_size == 0 && !(status->st_dev & MAJOR_NUMBER) &&
           status->st_blksize == PROC_BLOCK_BYTES;
}

static RARE u8 inspect(u32 descriptor) {
    struct stat status;
    if (!find_file_status(descriptor, &status)) {
        return 0;
    }
    u8 fact = IS_INSPECTED | (looks_like_memory_file(&status) ? MAY_BE_MEMORY : 0);
    for (int stream = 0; stream < 2; stream++) {
        if (status.st_dev == local.streams[stream].device && status.st_ino == local.streams[stream].inode) {
            fact |= IS_STDOUT << stream;
        }
    }
    if ((status.st_mode & FILE_TYPE_MASK) == REGULAR_FILE && may_be_watched(status.st_ino)) {
        fact |= IS_MAPPED;
    }
    return fact;
}

static bool sends_data(const struct call_row *row) {
    return row->flags & ROW_CHANGES_FILE || row->outputs[0].shape >= SHAPE_SENT;
}

static bool writes_memory_file(const struct call *call, u8 fact) {
    u8 shape = call->row->outputs[0].shape;
    return fact & MAY_BE_MEMORY && call->row->flags & ROW_CHANGES_FILE &&
           (shape == SHAPE_SENT || shape == SHAPE_SENT_IOVEC);
}

/* A guest has a descriptor table of its own. */
static u8 facts_of(const struct thread *thread, u32 descriptor) {
    u8 fact = thread->is_guest ? 0 : recall(descriptor);
    if (UNLIKELY(!(fact & IS_INSPECTED))) {
        fact |= inspect(descriptor);
        if (!thread->is_guest) {
            remember(descriptor, fact);
        }
    }
    return fact;
}

/* A checkpoint that is under way would not notice it (see sharing.c). */
static void note_unseen_file_write(u32 descriptor) {
    if (UNLIKELY(LOAD(local.watches_shared_files)) && inspect(descriptor) & IS_MAPPED) {
        STORE(local.has_lost_shared_writes, 1);
    }
}

static void forget_stale_facts(void) {
    u32 generation = LOAD(arena.watched_generation);
    if (UNLIKELY(generation != LOAD(watched_generation))) {
        for (u32 i = 0; i < LOAD(descriptor_limit); i++) {
            facts[i] &= HAS_BLOCKED;
        }
        STORE(watched_generation, generation);
    }
}

/* Once is enough until the recorder renews its list of files, as it does when a group may have become exact. */
static RARE void announce_file_writes(struct thread *thread, u32 descriptor) {
    struct stat status;
    if (!thread->is_guest) {
        remember(descriptor, recall(descriptor) | IS_ANNOUNCED);
    }
    if (find_file_status(descriptor, &status)) {
        ask_recorder(thread, REQUEST_BEFORE_FILE_WRITES, status.st_ino, 0, 0);
    }
}

static void inspect_observed_write(struct thread *thread, struct call *call) {
    u32 descriptor = descriptor_of(call);
    note_unseen_file_write(descriptor);
    forget_stale_facts();
    u8 fact = facts_of(thread, descriptor);
    if (UNLIKELY((fact & (IS_MAPPED | IS_ANNOUNCED)) == IS_MAPPED)) {
        announce_file_writes(thread, descriptor);
    }
    /* The process that it writes to may be recorded exactly, though only if there is another group. */
    call->may_write_remote_memory = writes_memory_file(call, fact) && LOAD(arena.may_mix_modes) && !thread->is_guest;
}

void inspect_descriptor(struct thread *thread, struct call *call) {
    if (!sends_data(call->row)) {
        return;
    }
    if (thread->mode != MODE_HOLDER) {
        if (call->row->flags & ROW_CHANGES_FILE) {
            inspect_observed_write(thread, call);
        }
        return;
    }
    forget_stale_facts();
    u32 descriptor = descriptor_of(call);
    u8 fact = facts_of(thread, descriptor);
    if (UNLIKELY(fact & (IS_STDOUT | IS_STDERR))) {
        bool is_both = (fact & IS_STDOUT) && (fact & IS_STDERR);
        call->stream = is_both ? (descriptor == 2 ? 2 : 1) : fact & (IS_STDOUT | IS_STDERR);
        call->output_sequence = ADD(arena.output_sequence, 1);
    }
    call->changes_mapped_file = fact & IS_MAPPED && call->row->flags & ROW_CHANGES_FILE;
    call->may_write_remote_memory = writes_memory_file(call, fact);
}

void note_ordinary_file(const struct call *call) {
    remember(descriptor_of(call), recall(descriptor_of(call)) & ~MAY_BE_MEMORY);
}

bool descriptor_blocked_before(const struct call *call) {
    return call->row->flags & ROW_HAS_DESCRIPTOR && recall(descriptor_of(call)) & HAS_BLOCKED;
}

static RARE void report_file_change(struct thread *thread, const struct call *call) {
    u32 descriptor = descriptor_of(call);
    u64 offset = 0, bytes = ~0UL >> 1;
    struct stat status;
    if (call->number == __NR_write || call->number == __NR_writev) {
        bytes = (u64)call->result;
        offset = (u64)kernel(lseek, descriptor, 0, SEEK_CUR) - bytes;
    } else if ((call->number == __NR_pwrite64 || call->number == __NR_pwritev) &&
               !(kernel(fcntl, descriptor, F_GETFL) & O_APPEND)) {
        bytes = (u64)call->result;
        offset = call->arguments[3];
    }
    if (thread->mode == MODE_HOLDER && find_file_status(descriptor, &status)) {
        STORE(local.reported_inode, (u32)status.st_ino);
        ask_recorder(thread, REQUEST_FILE_CHANGED, status.st_ino, offset, bytes);
        STORE(local.reported_inode, 0);
    }
}

/* Wherever the first two descriptors lead by now, and any other for the service's own streams. */
static RARE void note_output(struct thread *thread, const struct call *call, u32 descriptor) {
    u32 streams = descriptor == 1 || descriptor == 2 ? descriptor : recall(descriptor) & (IS_STDOUT | IS_STDERR);
    if (streams) {
        copy_output(thread, call, streams & IS_STDOUT ? 1 : 2);
    }
}

void note_descriptor_use(struct thread *thread, const struct call *call, bool was_slow) {
    u16 flags = call->row->flags;
    u32 descriptor = descriptor_of(call);
    if (flags & ROW_CHANGES_FILE && call->result >= 0) {
        if (thread->mode != MODE_HOLDER) {
            note_unseen_file_write(descriptor);
        } else if (call->changes_mapped_file || (UNLIKELY(call->began_ns) && inspect(descriptor) & IS_MAPPED)) {
            report_file_change(thread, call);
        }
    }
    if (thread->is_guest) {
        return;
    }
    if (UNLIKELY(descriptor == 2) && call->result > 0 && (call->number == __NR_write || call->number == __NR_writev)) {
        keep_last_words(thread, call);
    }
    if (LOAD(local.has_buffer) && UNLIKELY(shared_buffer.wants_output) && call->result > 0) {
        note_output(thread, call, descriptor);
    }
    if (flags & ROW_CLOSES_MANY) {
        memset(facts, 0, descriptor_limit);
    } else if (flags & ROW_CLOSES_DESCRIPTOR) {
        remember(descriptor, 0);
    } else if (thread->mode != MODE_HOLDER) {
        return;
    } else if (flags & ROW_HAS_DESCRIPTOR && (was_slow || call->result == -EAGAIN)) {
        remember(descriptor, (recall(descriptor) & ~HAS_BLOCKED) | (call->result == -EAGAIN ? 0 : HAS_BLOCKED));
    }
    if (flags & ROW_RETURNS_SOCKET && call->result >= 0) {
        remember((u32)call->result, IS_INSPECTED);
    }
}

/* Before the call, because another thread may get the number as soon as the kernel has closed it. */
void forget_closing_descriptor(const struct thread *thread, const struct call *call) {
    if (!thread->is_guest) {
        remember(descriptor_of(call), 0);
    }
}
