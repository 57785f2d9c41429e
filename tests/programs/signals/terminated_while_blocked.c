// Is ended by a timer's default action while blocked in a call.
// exit: 142
#include "check.h"

int main(void) {
    show("pid", getpid());
    midpoint();
    alarm_every_ms(2);
    pause();
}
