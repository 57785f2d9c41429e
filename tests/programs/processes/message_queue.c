// Receives POSIX messages by priority.
#include "check.h"

#include <mqueue.h>

int main(void) {
    char name[64], text[32];
    unsigned priority;
    struct mq_attr attributes = {.mq_maxmsg = 4, .mq_msgsize = sizeof text};
    snprintf(name, sizeof name, "/forensics-test-%d", getpid());
    mqd_t queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, &attributes);
    require(queue >= 0, "POSIX message queues");
    CHECK(mq_unlink(name) == 0 && mq_send(queue, "low", 4, 1) == 0 && mq_send(queue, "high", 5, 9) == 0);
    midpoint();
    CHECK(mq_getattr(queue, &attributes) == 0 && attributes.mq_curmsgs == 2);
    CHECK(mq_receive(queue, text, sizeof text, &priority) == 5 && priority == 9);
    puts(text);
}
