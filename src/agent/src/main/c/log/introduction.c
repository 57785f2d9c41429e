/*
 * What a process and the recorder hand each other as descriptors. A userfaultfd belongs to the address space that opens
 * it, so it is opened here and the recorder takes it over. The event buffer comes the other way, over a socket pair.
 * Where a seccomp filter forbids that, the process offers memory of its own.
 * A child must inherit none of them, so an introduction and a fork exclude each other.
 */
#include "log/log.h"
#include "requests/requests.h"
#include <linux/fcntl.h>
#include <linux/resource.h>

enum { UFFD_USER_MODE_ONLY = 1, AF_UNIX = 1, SOCK_DGRAM = 2, MSG_DONTWAIT = 0x40, MSG_CMSG_CLOEXEC = 0x40000000 };

/* Otherwise it counts the forks that are under way. */
enum { INTRODUCING = 1 << 30 };
static u32 descriptor_lock;

/* The heartbeat, plus one, at which an introduction went unanswered. It is made again at the next. */
static u64 unanswered_at;

void begin_fork(void) {
    for (u32 seen = ADD(descriptor_lock, 1); seen & INTRODUCING; seen = LOAD(descriptor_lock)) {
        sleep_on(&descriptor_lock, seen, MILLISECOND_NS);
    }
}

void end_fork(bool is_child) {
    if (is_child) {
        unanswered_at = 0;
    }
    ADD(descriptor_lock, is_child ? -descriptor_lock : -1U);
}

static void receive_buffer(int socket) {
    struct {
        u64 length;
        int level, type, descriptor;
    } rights = {.descriptor = -1};
    struct msghdr message = {.control = (u64)&rights, .control_length = sizeof rights};
    if (kernel(recvmsg, socket, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) == 0 && rights.descriptor >= 0) {
        map_buffer(rights.descriptor);
        kernel(close, rights.descriptor);
    }
}

/* A process that has used up its descriptors gets a few more for the moment, if no other thread could notice. */
static bool open_sockets(int sockets[2], struct limit *exceeded) {
    enum { SPARE_DESCRIPTORS = 3 };
    long result = kernel(socketpair, AF_UNIX, SOCK_DGRAM | O_CLOEXEC, 0, sockets);
    if (result == -EMFILE && local.live_threads == 1 && kernel(prlimit64, 0, RLIMIT_NOFILE, 0, exceeded) == 0) {
        const struct limit higher = {MIN(exceeded->soft + SPARE_DESCRIPTORS, exceeded->hard), exceeded->hard};
        kernel(prlimit64, 0, RLIMIT_NOFILE, &higher, 0);
        result = kernel(socketpair, AF_UNIX, SOCK_DGRAM | O_CLOEXEC, 0, sockets);
    }
    return result == 0;
}

static bool may_receive_buffer(const struct thread *thread) {
    const u64 somewhere = thread->stack_top, descriptor = 3;
    return always_allows(thread, __NR_close) &&
           agent_may(thread, socketpair, AF_UNIX, SOCK_DGRAM | O_CLOEXEC, 0, somewhere) &&
           agent_may(thread, recvmsg, descriptor, somewhere, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) &&
           agent_may(thread, mmap, BUFFER_START, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                     descriptor);
}

RARE void introduce_process(struct thread *thread) {
    int sockets[2];
    struct limit exceeded = {0};
    bool is_too_soon = thread->mode != MODE_HOLDER && LOAD(unanswered_at) == LOAD(arena.heartbeat) + 1;
    if (thread->is_guest || is_too_soon || !SWAP_IF(descriptor_lock, 0, INTRODUCING)) {
        return;
    }
    bool is_listed = local.slot != NO_SLOT;
    bool wants_tracker =
        SWAP_IF(local.wants_tracker, 1, 0) && settings.tracks_writes && is_listed && always_allows(thread, __NR_close);
    bool lacks_buffer = !LOAD(local.has_buffer) && is_listed, may_receive = may_receive_buffer(thread);
    bool wants_buffer = lacks_buffer && may_receive && open_sockets(sockets, &exceeded);
    bool offers_buffer = lacks_buffer && !may_receive && offer_buffer();
    long tracker = wants_tracker ? kernel(userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY) : -ENOSYS;
    enum answer answer =
        ask_recorder(thread, REQUEST_HELLO, (u64)tracker, wants_buffer ? (u64)sockets[0] : -1UL, offers_buffer);
    if (offers_buffer && answer == ANSWER_DONE && LOAD(shared_buffer.generation)) {
        STORE(local.has_buffer, 1);
    }
    if (answer == ANSWER_NONE && is_listed) {
        STORE(unanswered_at, LOAD(arena.heartbeat) + 1);
        STORE(local.wants_tracker, 1);
    }
    if (answer == ANSWER_NONE && LOAD(this_group()->state) == GROUP_GATHERING) {
        /* Otherwise the wait for its first checkpoint would take another deadline. */
        leave_exact(this_group(), REASON_RECORDER_SILENT);
    }
    if (tracker >= 0) {
        kernel(close, tracker);
    }
    if (wants_buffer) {
        kernel(close, sockets[0]);
        receive_buffer(sockets[1]);
        kernel(close, sockets[1]);
    }
    if (exceeded.hard) {
        kernel(prlimit64, 0, RLIMIT_NOFILE, &exceeded, 0);
    }
    ADD(descriptor_lock, -(u32)INTRODUCING);
}
