/* The lines of the stack on which a uprobe's trampoline has pushed. Replay never enters one (see entry/probes.c). */
#include "log/log.h"

enum { LINE_BYTES = 128 };

void note_probed_line(struct thread *thread, u64 address) {
    u64 line = address & -(u64)LINE_BYTES;
    for (u32 i = 0; i < thread->probed_line_count; i++) {
        if (thread->probed_lines[i] == line) {
            return;
        }
    }
    if (thread->probed_line_count < MAX_PROBED_LINES) {
        thread->probed_lines[thread->probed_line_count++] = line;
    } else {
        leave_exact(thread->group, REASON_UNSUPPORTED);
    }
}

/* A return address that is replaced right now must stay as it is in replay. */
RARE void log_probed_lines(struct thread *thread) {
    while (thread->probed_line_count) {
        u64 line = thread->probed_lines[--thread->probed_line_count], words[LINE_BYTES / sizeof(u64)];
        u64 count = read_program(words, line, sizeof words) ? COUNT_OF(words) : 0;
        for (u64 first = 0, end = 0; end <= count; end++) {
            if (end == count || (words[end] && words[end] == local.return_trampoline)) {
                log_memory(thread, line + first * sizeof(u64), (end - first) * sizeof(u64));
                first = end + 1;
            }
        }
    }
}
