// Passes a turn between two threads that both only spin.
#include "check.h"

static _Atomic long turn;

static void *play(void *side) {
    long spins = 0;
    for (long mine = (long)side; mine < 8; mine += 2) {
        while (turn != mine) {
            spins++;
            __builtin_ia32_pause();
        }
        if (mine == 4) {
            midpoint();
        }
        turn++;
    }
    return (void *)spins;
}

int main(void) {
    pthread_t other = start_thread(play, (void *)1);
    show("spins", (long)play(NULL));
    show("spins", (long)join_thread(other));
    CHECK(turn == 8);
}
