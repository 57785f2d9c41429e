/*
 * Hides inspection from a program that reads /proc/self/maps. It may look for its code there, or put back a protection
 * that it has read there, and so close a page for good.
 */
#include "memory/inspection.h"

enum { LONGEST_MAPS_PATH = 48 };

static bool has_text_at(u64 address, const char *text, unsigned bytes) {
    char byte;
    while (bytes && read_program(&byte, address++, 1) && byte == *text++) {
        bytes--;
    }
    return !bytes;
}

/* To take another process's list for its own does no harm. */
RARE bool opens_own_maps(const struct call *call) {
    if (call->number != __NR_open && call->number != __NR_openat) {
        return false;
    }
    u64 path = call->arguments[call->number == __NR_openat];
    bool is_in_proc = has_text_at(path, "/proc/", sizeof "/proc/" - 1);
    for (u64 at = path; is_in_proc && at < path + LONGEST_MAPS_PATH && !has_text_at(at, "", 1); at++) {
        if (has_text_at(at, "maps", sizeof "maps")) {
            return true;
        }
    }
    return false;
}

RARE void note_own_maps(long descriptor) {
    if (!is_error(descriptor)) {
        STORE(inspected.maps_descriptor, (u32)descriptor + 1);
    }
}

RARE void prepare_own_maps_for(const struct call *call) {
    if (!inspected.maps_descriptor || (u32)call->arguments[0] + 1 != inspected.maps_descriptor) {
        return;
    }
    if (call->number == __NR_close) {
        STORE(inspected.maps_descriptor, 0);
    } else if (call->number == __NR_read || call->number == __NR_pread64 || call->number == __NR_readv ||
               call->number == __NR_ioctl) {
        release_code_for_one_call();
    }
}
