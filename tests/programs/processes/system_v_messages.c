// Receives a System V message, which is longer than the result says.
#include "check.h"

#include <sys/msg.h>

int main(void) {
    struct {
        long type;
        char text[16];
    } sent = {7, "message"}, received = {0};
    struct msqid_ds status;
    int id = msgget(IPC_PRIVATE, 0600);
    require(id >= 0, "System V messages");
    CHECK(msgsnd(id, &sent, 7, 0) == 0);
    midpoint();
    CHECK(msgctl(id, IPC_STAT, &status) == 0 && status.msg_qnum == 1);
    CHECK(msgrcv(id, &received, sizeof received.text, 0, 0) == 7 && received.type == 7);
    CHECK(msgctl(id, IPC_RMID, NULL) == 0 && strcmp(received.text, "message") == 0);
    printf("%s from %d\n", received.text, status.msg_lspid);
}
