// Sends a signal to one thread, which is blocked in a call.
#include "check.h"

static int channel[2];
static volatile pid_t receiver;

HANDLER(note) {
    receiver = gettid();
    midpoint();
    send_byte(channel[1], 1);
}

static void *block(UNUSED void *argument) {
    receive_byte(channel[0]);
    CHECK(receiver == gettid());
    return NULL;
}

int main(void) {
    CHECK(pipe(channel) == 0);
    handle(SIGUSR1, note, SA_RESTART);
    pthread_t thread = start_thread(block, NULL);
    sleep_ms(2);
    CHECK(pthread_kill(thread, SIGUSR1) == 0);
    join_thread(thread);
    show("receiver", receiver);
}
