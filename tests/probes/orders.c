/* Two threads race through one function, and are preempted in and around it. Each prints what a probe must see. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum state { OPEN, PAID = 5 };
struct order {
    int id;
    enum state state;
    unsigned rush : 1;
    int discount : 7;
    double price;
    const char *buyer;
    char code[4];
    short parts[3];
    struct order *next;
};

static volatile long turn;
static long rounds;
long shipped;

__attribute__((noipa)) long ship(struct order *order, float weight, bool insured) {
    shipped += order->id; // shipping
    return shipped + (long)weight + insured;
}

__attribute__((noipa)) long tick(long round, long seen) {
    turn = seen + 1;
    return round * seen;
}

static void *work(void *unused) {
    unsigned long sum = 0;
    for (long round = 0; round < rounds; round++) {
        sum += tick(round, turn);
        for (volatile int pause = 0; pause < 20; pause++) {
        }
    }
    printf("%lu\n", sum);
    return unused;
}

int main(int argc, char **argv) {
    rounds = argc > 1 ? atol(argv[1]) : 0;
    struct order second = {8, OPEN, 0, 0, 1, NULL, "", {0}, (struct order *)0x500000000000};
    struct order first = {7, PAID, 1, -3, 2.5, "ann \033[2J", "ab", {1, -2, 3}, &second};
    ship(&first, 1.5f, true);
    if (!rounds) {
        if (fork() == 0) {
            _exit(!ship(&second, 0, false));
        }
        wait(NULL);
        return !ship(&first, -1, false);
    }
    pthread_t other;
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    return pthread_join(other, NULL);
}
