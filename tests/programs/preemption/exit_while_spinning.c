// Exits while another thread is in an endless loop.
#include "check.h"

static volatile long iterations;

static void *spin(UNUSED void *argument) {
    while (iterations >= 0) {
        iterations++;
    }
    return NULL;
}

int main(void) {
    start_thread(spin, NULL);
    while (!iterations) {
        sleep_ms(1);
    }
    midpoint();
    show("iterations", iterations);
}
