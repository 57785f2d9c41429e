/* What each request that is about to be submitted will write. The kernel gets the request unchanged. */
#include "async/async.h"
#include "log/log.h"
#include "memory/memory.h"
#include <linux/aio_abi.h>
#include <linux/fcntl.h>

/* The numbers are the kernel's. The headers of the machine that builds the agent may lack the later ones. */
enum operation {
    OP_READV = 1,
    OP_WRITEV = 2,
    OP_READ_FIXED = 4,
    OP_WRITE_FIXED = 5,
    OP_RECVMSG = 10,
    OP_ACCEPT = 13,
    OP_FALLOCATE = 17,
    OP_CLOSE = 19,
    OP_FILES_UPDATE = 20,
    OP_STATX = 21,
    OP_READ = 22,
    OP_WRITE = 23,
    OP_MADVISE = 25,
    OP_SEND = 26,
    OP_RECV = 27,
    OP_SPLICE = 30,
    OP_PROVIDE_BUFFERS = 31,
    OP_FGETXATTR = 43,
    OP_GETXATTR = 44,
    OP_URING_CMD = 46,
    OP_READ_MULTISHOT = 49,
    OP_WAITID = 50,
    OP_FTRUNCATE = 55,
    OP_RECV_ZC = 58,
    OP_EPOLL_WAIT = 59,
    OP_READV_FIXED = 60,
    OP_WRITEV_FIXED = 61,
    OP_PIPE = 62,
};
enum { USES_FIXED_FILE = 1, SELECTS_BUFFER = 32, SKIPS_SUCCESS = 64, TAKES_BUNDLE = 16 };
enum { STATX_BYTES = 256, EPOLL_EVENT_BYTES = 12, MOST_NAME_BYTES = 128, MOST_RESULT = 0x7ffff000 };

struct uring_request {
    u8 operation, flags;
    u16 priority; /* or flags of a call on a socket */
    u32 descriptor;
    u64 offset; /* or a second address */
    u64 address;
    u32 length, operation_flags;
    u64 key;
    u16 group, personality;
    u32 file_index;
};

/* The request that is being entered. */
struct entry {
    struct thread *thread;
    struct ring *ring;
    u64 key;
    bool is_shared_key;
    bool is_silent; /* no completion will say that it has succeeded */
};

static void note(const struct entry *entry, enum loan_kind kind, u64 address, u64 bytes, u64 skipped) {
    if (UNLIKELY(entry->is_silent)) {
        return give_up_rings(entry->thread);
    }
    const struct loan loan = {.key = entry->key,
                              .address = address,
                              .bytes = (u32)MIN(bytes, (u64)MOST_RESULT),
                              .skipped = (u32)skipped,
                              .kind = kind};
    add_loan(entry->thread, entry->ring, loan, entry->is_shared_key);
}

static void lend(const struct entry *entry, enum loan_kind kind, u64 address, u64 bytes) {
    if (address && bytes) {
        note(entry, kind, address, bytes, 0);
    }
}

static void lend_vectors(const struct entry *entry, enum loan_kind kind, u64 vectors, u64 count) {
    struct iovec vector;
    for (u64 i = 0, total = 0; i < count && count <= MAX_VECTORS && total < MOST_RESULT &&
                               read_program(&vector, vectors + i * sizeof vector, sizeof vector);
         i++) {
        if (vector.length) {
            note(entry, kind, vector.base, vector.length, total);
            total += MIN(vector.length, (u64)MOST_RESULT);
        }
    }
}

static void lend_message(const struct entry *entry, u64 address, bool has_own_buffers) {
    struct msghdr header;
    if (!read_program(&header, address, sizeof header)) {
        return;
    }
    if (has_own_buffers) {
        lend_vectors(entry, LOAN_DATA, header.vectors, header.vector_count);
    }
    lend(entry, LOAN_WHOLE, header.name, MIN(header.name_length, (u32)MOST_NAME_BYTES));
    lend(entry, LOAN_WHOLE, header.control, header.control_length);
    lend(entry, LOAN_WHOLE, address + offsetof(struct msghdr, name_length), sizeof header.name_length);
    lend(entry, LOAN_WHOLE, address + offsetof(struct msghdr, control_length),
         sizeof header.control_length + sizeof header.flags);
}

static void lend_peer_name(const struct entry *entry, u64 name, u64 length_address) {
    u32 room;
    if (name && read_program(&room, length_address, sizeof room)) {
        lend(entry, LOAN_WHOLE, name, MIN(room, (u32)MOST_NAME_BYTES));
        lend(entry, LOAN_WHOLE, length_address, sizeof room);
    }
}

/* A descriptor that is not open yet may be opened by an earlier request. */
static enum loan_kind kind_of_read(u32 descriptor) {
    long flags = kernel(fcntl, descriptor, F_GETFL);
    return flags < 0 || flags & O_DIRECT ? LOAN_SECTORS : LOAN_DATA;
}

static enum loan_kind kind_of_uring_read(const struct uring_request *request) {
    return request->flags & USES_FIXED_FILE ? LOAN_SECTORS : kind_of_read(request->descriptor);
}

static bool knows_buffers(const struct ring *ring, u16 id) {
    const struct ledger *ledger = ledger_of(ring);
    for (const struct buffer_group *group = ledger->groups; group < ledger->groups + ledger->group_count; group++) {
        if (group->id == id) {
            return true;
        }
    }
    return !ring->has_unknown_buffers;
}

/* A bundle's completion names only the first of its buffers. */
static void note_choice(const struct entry *entry, const struct uring_request *request) {
    u8 operation = request->operation;
    bool is_bundle = (operation == OP_RECV || operation == OP_SEND) && request->priority & TAKES_BUNDLE;
    bool is_known = !is_bundle && knows_buffers(entry->ring, request->group);
    bool may_be_direct = (operation == OP_READ || operation == OP_READV) && kind_of_uring_read(request) == LOAN_SECTORS;
    note(entry, is_known ? LOAN_CHOICE : LOAN_UNKNOWN, request->group, may_be_direct, 0);
}

/* The kernel hands out a group's buffers in turn, so those that are older than the agent are soon used up. */
static void provide_buffers(const struct entry *entry, const struct uring_request *request) {
    enum { BUFFER_IDS = 65536 };
    struct ledger *ledger = ledger_of(entry->ring);
    if (!knows_buffers(entry->ring, request->group) && ledger->group_count < MAX_BUFFER_GROUPS) {
        ledger->groups[ledger->group_count++] = (struct buffer_group){.id = request->group};
    }
    for (u64 i = 0; i < request->descriptor && request->offset + i < BUFFER_IDS; i++) {
        provide_buffer(entry->thread, entry->ring, request->group, (u32)(request->offset + i),
                       request->address + i * request->length, request->length);
    }
}

/* Such a write shows in the file's mappings at a moment of its own. */
static void note_file_write(const struct entry *entry, u32 descriptor) {
    struct call write = {.number = __NR_pwrite64, .row = &settings.rows[__NR_pwrite64], .arguments = {descriptor}};
    inspect_descriptor(entry->thread, &write);
    if (UNLIKELY(write.changes_mapped_file)) {
        note(entry, LOAN_UNKNOWN, 0, 0, 0);
    }
}

static void note_close(const struct entry *entry, u32 descriptor) {
    const struct call close = {.number = __NR_close, .row = &settings.rows[__NR_close], .arguments = {descriptor}};
    forget_closed_sockets(&close);
    forget_closing_descriptor(entry->thread, &close);
    FOR_EACH_RING(ring) {
        if (ring->kind == RING_URING && ring->descriptor == descriptor) {
            give_up_rings(entry->thread);
        }
    }
}

static void note_outputs(const struct entry *entry, const struct uring_request *request) {
    enum { MULTISHOT = 2 };
    bool has_own_buffers = !(request->flags & SELECTS_BUFFER);
    u64 length = has_own_buffers ? request->length : 0;
    if (!has_own_buffers) {
        note_choice(entry, request);
    }
    switch (request->operation) {
    case OP_READ:
    case OP_READ_FIXED:
        return lend(entry, kind_of_uring_read(request), request->address, length);
    case OP_READV:
    case OP_READV_FIXED:
        return lend_vectors(entry, kind_of_uring_read(request), request->address, length);
    case OP_RECV:
        return lend(entry, LOAN_DATA, request->address, length);
    case OP_RECVMSG:
        /* Each of several messages gets its header in the buffer that the kernel picks. */
        return request->priority & MULTISHOT ? (void)0 : lend_message(entry, request->address, has_own_buffers);
    case OP_ACCEPT:
        return lend_peer_name(entry, request->address, request->offset);
    case OP_STATX:
        return lend(entry, LOAN_WHOLE, request->offset, STATX_BYTES);
    case OP_FGETXATTR:
    case OP_GETXATTR:
        return lend(entry, LOAN_DATA, request->offset, length);
    case OP_WAITID:
        return lend(entry, LOAN_WHOLE, request->offset, SIGINFO_BYTES);
    case OP_EPOLL_WAIT:
        return lend(entry, LOAN_WHOLE, request->address, length * EPOLL_EVENT_BYTES);
    case OP_PIPE:
        return lend(entry, LOAN_WHOLE, request->address, 2 * sizeof(int));
    case OP_FILES_UPDATE:
        /* With this offset the kernel picks the places, and writes them back. */
        return lend(entry, LOAN_WHOLE, request->address, (u32)request->offset == ~0U ? length * sizeof(int) : 0);
    case OP_PROVIDE_BUFFERS:
        return provide_buffers(entry, request);
    case OP_CLOSE:
        return request->file_index ? (void)0 : note_close(entry, request->descriptor);
    case OP_WRITE:
    case OP_WRITEV:
    case OP_WRITE_FIXED:
    case OP_WRITEV_FIXED:
    case OP_SPLICE:
    case OP_FALLOCATE:
    case OP_FTRUNCATE:
        return request->flags & USES_FIXED_FILE ? (void)0 : note_file_write(entry, request->descriptor);
    case OP_MADVISE:
    case OP_RECV_ZC:
        return note(entry, LOAN_UNKNOWN, 0, 0, 0);
    case OP_URING_CMD:
    case OP_PIPE + 1 ... UINT8_MAX:
        /* A device may write, with no page fault. */
        stop_write_tracking(entry->thread);
        return note(entry, LOAN_UNKNOWN, 0, 0, 0);
    }
}

static u32 request_index(struct ring *ring, const struct ring_view *view, u32 position) {
    u32 place = position & (ring->request_count - 1);
    if (!has_order(ring, view)) {
        return place;
    }
    u32 index = real_words(view)[ring->order_offset / sizeof(u32) + place];
    ring->may_lack_order &= !index;
    return ring->may_lack_order ? place : index;
}

/* Reads up to `count` of those that wait. One that the kernel does not take this time stays in the ledger. */
void read_submissions(struct thread *thread, struct ring *ring, u32 count) {
    const struct ring_view *view = main_view(ring);
    if (!view || (ring->order_offset && !ring->may_lack_order && !has_order(ring, view))) {
        return give_up_rings(thread);
    }
    u32 head = LOAD(real_words(view)[RING_SUBMIT_HEAD]);
    u32 end = head + MIN(MIN(LOAD(real_words(view)[RING_SUBMIT_TAIL]) - head, count), ring->request_count);
    if ((int)(head - ring->read_requests) > 0) {
        ring->read_requests = head;
    }
    for (; (int)(end - ring->read_requests) > 0 && open_ledger(thread, ring); ring->read_requests++) {
        struct uring_request request;
        u64 index = request_index(ring, view, ring->read_requests);
        if (index >= ring->request_count) {
            continue;
        }
        if (!ring->requests || !read_program(&request, ring->requests + index * ring->request_bytes, sizeof request)) {
            return give_up_rings(thread);
        }
        struct entry entry = {thread, ring, request.key, .is_silent = request.flags & SKIPS_SUCCESS};
        entry.is_shared_key = !entry.is_silent && add_request(thread, ring, request.key);
        note_outputs(&entry, &request);
    }
}

/* The kernel clears this word of a request, and would do it while another thread has the token. */
static void clear_aio_key(struct thread *thread, u64 address) {
    const u32 zero = 0;
    if (write_program(address, &zero, sizeof zero)) {
        log_reach(thread);
        log_memory(thread, address, sizeof zero);
    }
}

bool read_aio_request(struct thread *thread, struct ring *ring, u64 address) {
    struct iocb request;
    if (!open_ledger(thread, ring) || !read_program(&request, address, sizeof request)) {
        return false;
    }
    if (request.aio_key) {
        clear_aio_key(thread, address + offsetof(struct iocb, aio_key));
    }
    const struct entry entry = {thread, ring, address, .is_shared_key = add_request(thread, ring, address)};
    if (request.aio_lio_opcode == IOCB_CMD_PREAD) {
        lend(&entry, kind_of_read(request.aio_fildes), request.aio_buf, request.aio_nbytes);
    } else if (request.aio_lio_opcode == IOCB_CMD_PREADV) {
        lend_vectors(&entry, kind_of_read(request.aio_fildes), request.aio_buf, request.aio_nbytes);
    } else if (request.aio_lio_opcode == IOCB_CMD_PWRITE || request.aio_lio_opcode == IOCB_CMD_PWRITEV) {
        note_file_write(&entry, request.aio_fildes);
    } else if (request.aio_lio_opcode > IOCB_CMD_PWRITEV) {
        note(&entry, LOAN_UNKNOWN, 0, 0, 0);
    }
    return true;
}
