// Order violation: an object is published one statement before it is complete.
// exit: 139
#include "check.h"

struct route {
    const char *volatile target;
};
static struct route route;
static struct route *volatile published;

static void *serve(UNUSED void *argument) {
    while (!published) {
        sleep_ms(1);
    }
    CHECK(published->target[0] == '/');
    return NULL;
}

int main(void) {
    pthread_t server = start_thread(serve, NULL);
    published = &route;
    route.target = "/index.html";
    join_thread(server);
}
