/* A call's record in an observed stretch. Nothing will be replayed, so it holds the arguments and what was sent too. */
#include "calls/ranges.h"
#include "log/log.h"

struct excerpts {
    u8 *end;
    u32 count, room; /* in bytes, for the present use */
    enum excerpt_use use;
};

static void add_excerpt(struct thread *thread, void *state, u8 source, u64 address, u64 bytes) {
    (void)thread, (void)source;
    struct excerpts *excerpts = state;
    struct excerpt *excerpt = (struct excerpt *)excerpts->end;
    u16 stored = (u16)MIN(bytes, (u64)excerpts->room);
    if (bytes && excerpts->count < MOST_EXCERPTS && read_program(excerpt->bytes, address, stored)) {
        *excerpt = (struct excerpt){address, (u32)MIN(bytes, (u64)UINT32_MAX), stored, excerpts->use};
        excerpts->end = excerpt->bytes + stored;
        excerpts->room -= stored;
        excerpts->count++;
    }
}

/* With its NUL, or more than is kept. Each read stays in one page. */
static u64 string_bytes(u64 address) {
    u64 word, first = address & -sizeof word;
    for (u64 at = first; at <= address + ARGUMENT_BYTES && read_program(&word, at, sizeof word); at += sizeof word) {
        for (u64 i = at == first ? address - first : 0; i < sizeof word; i++) {
            if (!(u8)(word >> 8 * i)) {
                return at + i + 1 - address;
            }
        }
    }
    return ARGUMENT_BYTES + 1;
}

static RARE void add_arguments(struct thread *thread, const struct call_row *row, struct excerpts *excerpts) {
    for (unsigned i = 0; i < row->argument_count; i++) {
        u64 address = call_argument(&thread->registers, i);
        excerpts->room = ARGUMENT_BYTES;
        if (address && row->string_arguments >> i & 1) {
            add_excerpt(thread, excerpts, 0, address, string_bytes(address));
        } else if (address && row->input_arguments >> i & 1) {
            add_excerpt(thread, excerpts, 0, address, (u32)call_argument(&thread->registers, i + 1));
        }
    }
}

static bool reads_at_offset(const struct call *call) {
    return call->number == __NR_pread64 || call->number == __NR_preadv || call->number == __NR_preadv2;
}

void observe_call(struct thread *thread, const struct call *call, enum observed_kind kind) {
    const struct call_row *row = call->row;
    if (!may_observe()) {
        return;
    }
    u64 now_ns = monotonic_ns(thread);
    struct observed_call *body = (struct observed_call *)begin_observed(thread, kind, row->argument_count, now_ns);
    if (!body) {
        return;
    }
    body->number = (u32)call->number;
    body->duration_us = call->began_ns ? (u32)MIN((now_ns - call->began_ns) / MICROSECOND_NS, (u64)UINT32_MAX) : 0;
    body->result = call->result;
    for (unsigned i = 0; i < row->argument_count; i++) {
        body->arguments[i] = call_argument(&thread->registers, i);
    }
    struct excerpts excerpts = {.end = (u8 *)(body + 1) + row->argument_count * sizeof(u64), .use = EXCERPT_ARGUMENT};
    if (row->string_arguments | row->input_arguments) {
        add_arguments(thread, row, &excerpts);
    }
    bool is_error_output = row->flags & ROW_HAS_DESCRIPTOR && (u32)call->arguments[row->descriptor_argument] == 2;
    excerpts.use = EXCERPT_WRITTEN;
    excerpts.room = is_error_output || reads_at_offset(call) ? SHORT_EXCERPT_BYTES : LONG_EXCERPT_BYTES;
    visit_written(thread, add_excerpt, &excerpts);
    excerpts.use = EXCERPT_SENT;
    excerpts.room = is_error_output ? LONG_EXCERPT_BYTES : SHORT_EXCERPT_BYTES;
    visit_sent(thread, call, add_excerpt, &excerpts);
    commit_observed(thread, excerpts.end);
}
