// Shared memory of each kind that Linux has, and further views of it.
#pragma once

#include "check.h"

#include <sys/shm.h>

enum sharing { ANONYMOUS, MEMFD, NAMED_FILE, SYSTEM_V, SHARINGS };

struct shared_object {
    enum sharing sharing;
    size_t size;
    // A descriptor or a System V id.
    int handle;
    // Where this process has it.
    char *view;
};

static char *map_view(const struct shared_object *object) {
    void *view = object->sharing == ANONYMOUS  ? mremap(object->view, 0, object->size, MREMAP_MAYMOVE)
                 : object->sharing == SYSTEM_V ? shmat(object->handle, NULL, 0)
                                               : map_memory(object->size, MAP_SHARED, object->handle);
    CHECK(view != MAP_FAILED);
    return view;
}

static void unmap_view(const struct shared_object *object, char *view) {
    CHECK((object->sharing == SYSTEM_V ? shmdt(view) : munmap(view, object->size)) == 0);
}

// The new view is made first, so it is at another address.
static void move_view(struct shared_object *object) {
    char *old = object->view;
    object->view = map_view(object);
    unmap_view(object, old);
}

static bool has_descriptor(const struct shared_object *object) {
    return object->sharing == MEMFD || object->sharing == NAMED_FILE;
}

static struct shared_object create_object(const char *name, enum sharing sharing, size_t size) {
    struct shared_object object = {.sharing = sharing, .size = size};
    if (sharing == ANONYMOUS) {
        object.view = map_memory(size, MAP_SHARED, -1);
    } else if (sharing == SYSTEM_V) {
        object.handle = shmget(IPC_PRIVATE, size, 0600);
        CHECK(object.handle >= 0);
        object.view = map_view(&object);
        CHECK(shmctl(object.handle, IPC_RMID, NULL) == 0);
    } else {
        object.handle = sharing == MEMFD ? memfd_create(name, 0) : create_file(name, "");
        CHECK(object.handle >= 0 && ftruncate(object.handle, size) == 0);
        object.view = map_view(&object);
    }
    return object;
}
