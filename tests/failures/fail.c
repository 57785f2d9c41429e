// Usage: fail HOW 1|2 NOISE. Like its neighbours, it has two bugs, and its messages differ from run to run.
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *how;

static int is(const char *name) {
    return strcmp(how, name) == 0;
}

static void on_fault(int number) {
    if (is("handler-aborts")) {
        abort();
    }
    signal(number, SIG_DFL);
    kill(getpid(), number);
    pause();
}

__attribute__((noinline)) static void fail(char *null) {
    assert(!is("assert"));
    if (is("exit")) {
        exit(3);
    }
    printf("%zu\n", strlen(null));
}

__attribute__((noinline)) static void *first_bug(void *null) {
    fail(null);
    return "first";
}

__attribute__((noinline)) static void *second_bug(void *null) {
    fail(null);
    return "second";
}

int main(int count, char **arguments) {
    pthread_t thread;
    how = arguments[1];
    fprintf(stderr, "request %s\n", arguments[count - 1]);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_NODEFER}, NULL);
    pthread_create(&thread, NULL, arguments[2][0] == '1' ? first_bug : second_bug, NULL);
    pthread_join(thread, NULL);
}
