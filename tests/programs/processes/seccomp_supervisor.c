// Waits in one thread for a child's seccomp notification, which only another thread can bring about.
// differs: an attach makes the child ask again
#include "check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

enum { GIVEN_DESCRIPTOR = 100 };

static int listener, to_child[2], from_child[2];

static int run_child(void) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getsid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof code / sizeof *code, code};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    send_byte(from_child[1], syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
    receive_byte(to_child[0]);
    return getsid(0) == 42 && fcntl(GIVEN_DESCRIPTOR, F_GETFD) >= 0 ? 0 : 1;
}

// A signal or a ptrace stop of the child withdraws its request with ENOENT or ESRCH, and it then asks again.
static bool answer_request(void) {
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) {
        return false;
    }
    CHECK(request.data.nr == SYS_getsid);
    show("request", digest(&request, sizeof request));
    struct seccomp_notif_addfd gift = {
        .id = request.id, .flags = SECCOMP_ADDFD_FLAG_SETFD, .srcfd = to_child[0], .newfd = GIVEN_DESCRIPTOR};
    struct seccomp_notif_resp response = {.id = request.id, .val = 42};
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request.id) == 0 &&
           ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift) == GIVEN_DESCRIPTOR &&
           ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response) == 0;
}

static void *supervise(UNUSED void *argument) {
    while (!answer_request()) {
        CHECK(errno == ENOENT || errno == ESRCH);
    }
    return NULL;
}

int main(void) {
    CHECK(pipe(to_child) == 0 && pipe(from_child) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        close(to_child[1]);
        _exit(run_child());
    }
    listener = syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, child, 0), receive_byte(from_child[0]), 0);
    require(listener >= 0, "a seccomp listener");
    pthread_t supervisor = start_thread(supervise, NULL);
    sleep_ms(50);
    midpoint();
    send_byte(to_child[1], 1);
    join_thread(supervisor);
    CHECK(reap(child) == 0);
}
