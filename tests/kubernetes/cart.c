// Crashes at SIGWINCH, which does nothing if it comes too early.
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t is_told;
static int *volatile total;

static void note_signal(int number) {
    is_told = number;
}

static void check_out(void) {
    *total = 1;
}

int main(void) {
    signal(SIGWINCH, note_signal);
    while (!is_told) {
        sleep(1);
    }
    check_out();
}
