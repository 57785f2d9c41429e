/*
 * Reading and writing a busy, non-blocking stream socket without letting go of the token.
 *
 * That the socket does not block is only a belief: any process that shares it can change that. So the kernel gets the
 * socket call that does the same, with MSG_DONTWAIT. If it would have waited, the call is made again as the program
 * made it, and without the token. So a wrong belief costs only a call.
 */
#include "calls/calls.h"
#include "log/log.h"
#include "token/token.h"
#include <asm/socket.h>
#include <linux/fcntl.h>

enum { SOCK_STREAM = 1, MSG_DONTWAIT = 0x40, MSG_NOSIGNAL = 0x4000, MSG_MORE = 0x8000 };
/* Another thread that wants the token waits for as long as the kernel copies. */
enum { MOST_BYTES = 128 * 1024, MOST_VECTORS = 8 };

/* A descriptor's standing in one direction counts its successes in a row, until it is examined. */
enum { KNOWN_DESCRIPTORS = 4096, EXAMINED_AT = 64, IS_QUICK, IS_UNFIT };
enum direction { RECEIVES, SENDS };

static u8 standings[KNOWN_DESCRIPTORS][2];
static u32 descriptor_limit;

/* These are no calls of the agent's own, which a seccomp filter must allow: see `keeps_socket_calls`. */
static ALWAYS_INLINE long socket_call(long number, u64 a, u64 b, u64 c, u64 d, u64 e) {
    return unscreened_call(NOT_OWN_CALL, number, a, b, c, d, e, 0);
}

static bool is_non_blocking(u32 descriptor) {
    return kernel(fcntl, descriptor, F_GETFL) & O_NONBLOCK;
}

/* The standard streams are left out, because more is done with what is written to them. */
static RARE u8 examine(const struct call *call, u32 descriptor) {
    u32 type = 0, bytes = sizeof type;
    if (descriptor > 2 && !call->stream && !settings.keeps_socket_calls) {
        socket_call(__NR_getsockopt, descriptor, SOL_SOCKET, SO_TYPE, (u64)&type, (u64)&bytes);
    }
    return type == SOCK_STREAM && is_non_blocking(descriptor) ? IS_QUICK : IS_UNFIT;
}

static bool receives(long number) {
    return number == __NR_read || number == __NR_recvfrom;
}

/* Null for another kind of call. A guest has a descriptor table of its own. */
static u8 *standing_of(const struct thread *thread, const struct call *call) {
    u32 descriptor = (u32)call->arguments[0];
    bool sends = call->number == __NR_write || call->number == __NR_writev || call->number == __NR_sendto;
    if (!(sends || receives(call->number)) || descriptor >= KNOWN_DESCRIPTORS || thread->is_guest) {
        return NULL;
    }
    return &standings[descriptor][sends ? SENDS : RECEIVES];
}

void note_socket_use(const struct thread *thread, const struct call *call) {
    u8 *standing = thread->mode == MODE_HOLDER ? standing_of(thread, call) : NULL;
    if (standing && *standing < EXAMINED_AT) {
        u32 descriptor = (u32)call->arguments[0];
        descriptor_limit = MAX(descriptor_limit, descriptor + 1);
        *standing = call->result <= 0 ? 0 : *standing + 1 < EXAMINED_AT ? *standing + 1 : examine(call, descriptor);
    }
}

/* Only a change is written, so that the threads of an observed group seldom write here. */
void forget_closed_sockets(const struct call *call) {
    u32 first = 0, end = descriptor_limit;
    if (call->row->flags & ROW_CLOSES_DESCRIPTOR) {
        first = (u32)call->arguments[call->row->descriptor_argument];
        end = first < end ? first + 1 : 0;
    }
    for (u32 descriptor = first; descriptor < end; descriptor++) {
        if (standings[descriptor][RECEIVES] | standings[descriptor][SENDS]) {
            standings[descriptor][RECEIVES] = standings[descriptor][SENDS] = 0;
        }
    }
}

static bool has_done_nothing(long result) {
    return result == -EAGAIN || result == -EINTR || result == -ENOTSOCK;
}

/* The data goes through scratch space: where the kernel decrypts, it may write more than it reports. */
static bool receive(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    bool is_plain = call->number == __NR_read || !(((u32)a[3] & ~(u32)MSG_DONTWAIT) | a[4]);
    if (UNLIKELY(!is_plain || a[2] - 1 >= MOST_BYTES || writable_bytes(a[1], a[2]) != a[2])) {
        return false;
    }
    u8 *copy = (u8 *)thread + THREAD_SCRATCH_OFFSET;
    long result = socket_call(__NR_recvfrom, a[0], (u64)copy, a[2], MSG_DONTWAIT, 0);
    if (UNLIKELY(result <= 0 || !write_program(a[1], copy, (u64)result) || !log_receipt(thread, call, result))) {
        if (has_done_nothing(result)) {
            return false;
        }
        add_piece_in_place(thread, a[1], a[2]);
        thread->pieces->copy = copy;
        thread->pieces->result_unit = thread->pieces->source = 1;
        finish_rare_call(thread, call, result);
    }
    return true;
}

/* On a socket that blocks after all, the program's call would have waited for room for all of it. */
static RARE long send_rest(struct thread *thread, u32 descriptor, const struct iovec *vector, u64 sent, u64 total) {
    if (is_non_blocking(descriptor)) {
        return (long)sent;
    }
    release_token(thread, RELEASE_AND_WAKE);
    for (u64 end = 0; end <= sent && sent < total; vector++) {
        end += vector->length;
        if (end > sent) {
            const u64 rest[6] = {descriptor, vector->base + vector->length - (end - sent), end - sent, MSG_NOSIGNAL};
            sent += (u64)MAX(call_in_window(NOT_OWN_CALL, __NR_sendto, rest), 0L);
        }
    }
    acquire_token(thread);
    return (long)sent;
}

/* Returns their bytes, or zero if they are too many. */
static u64 read_vectors(const struct call *call, struct iovec vectors[MOST_VECTORS]) {
    u64 count = call->arguments[2], total = 0;
    if (count > MOST_VECTORS || !read_program(vectors, call->arguments[1], count * sizeof *vectors)) {
        return 0;
    }
    for (u64 i = 0; i < count; i++) {
        total += MIN(vectors[i].length, MOST_BYTES + 1UL);
    }
    return total;
}

static long send_vectors(u64 descriptor, const struct iovec *vectors, u64 count) {
    struct msghdr message;
    message.name = message.control = message.control_length = message.name_length = message.flags = 0;
    message.vectors = (u64)vectors;
    message.vector_count = count;
    return socket_call(__NR_sendmsg, descriptor, (u64)&message, MSG_DONTWAIT, 0, 0);
}

static bool send(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    struct iovec vectors[MOST_VECTORS];
    vectors[0] = (struct iovec){a[1], a[2]};
    bool has_vectors = call->number == __NR_writev, has_flags = call->number == __NR_sendto;
    u64 flags = has_flags ? (u32)a[3] : 0, total = has_vectors ? read_vectors(call, vectors) : a[2];
    if (UNLIKELY(total - 1 >= MOST_BYTES || flags & ~(u64)(MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE) ||
                 (has_flags && a[4]))) {
        return false;
    }
    long result = has_vectors ? send_vectors(a[0], vectors, a[2])
                              : socket_call(__NR_sendto, a[0], a[1], a[2], flags | MSG_DONTWAIT, 0);
    if (UNLIKELY((u64)result != total || !log_sending(thread, call, result, vectors))) {
        if (has_done_nothing(result)) {
            return false;
        }
        if (result > 0 && (u64)result < total && !(flags & MSG_DONTWAIT)) {
            result = send_rest(thread, (u32)a[0], vectors, (u64)result, total);
        }
        finish_rare_call(thread, call, result);
    }
    return true;
}

bool use_quick_socket(struct thread *thread, struct call *call) {
    u8 *standing = standing_of(thread, call);
    if (!standing || *standing != IS_QUICK || settings.keeps_socket_calls || !may_keep_token(thread)) {
        return false;
    }
    if (UNLIKELY(!(receives(call->number) ? receive(thread, call) : send(thread, call)))) {
        *standing = 0;
        return false;
    }
    return true;
}
