// Allocates on two threads. With "overflow" or "leak" it then makes that mistake.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *churn(void *total) {
    for (int size = 1; size < 5000; size++) {
        char *block = calloc(size, 1);
        memset(block, 'x', size - 1);
        *(long *)total += strlen(block);
        free(block);
    }
    return NULL;
}

static void *leak(void *unused) {
    memset(malloc(4000), 1, 4000);
    return unused;
}

int main(int count, char **arguments) {
    const char *mistake = count > 1 ? arguments[1] : "";
    long ours = 0, theirs = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, churn, &theirs);
    churn(&ours);
    pthread_join(thread, NULL);
    printf("%ld %ld\n", ours, theirs);
    fflush(stdout);
    if (strcmp(mistake, "overflow") == 0) {
        char *block = malloc(8);
        block[strlen(mistake)] = 0;
        free(block);
    }
    if (strcmp(mistake, "leak") == 0) {
        pthread_create(&thread, NULL, leak, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
