/*
 * Mapping a file again without asking the recorder, as a web server does for each request. The recorder's answer says
 * whether its event would be the same for as long as the file is, and the agent then logs that event itself.
 */
#include "memory/memory.h"
#include "log/log.h"
#include "requests/requests.h"
#include "token/token.h"
#include <asm/stat.h>
#include <linux/fcntl.h>

enum { KNOWN_FILES = 128 };

/* The last three change whenever the recorder may have dropped its copy, or the file may have become shared memory. */
struct mapping_key {
    u64 device, inode, size, modified_ns, changed_ns;
    u64 bytes, type, offset;
    u64 group_serial, group_starts, watched_generation;
};

static struct known_file {
    struct mapping_key key;
    u32 event_bytes;
    u8 event[MAX_KNOWN_MAPPING_BYTES];
} known_files[KNOWN_FILES];

static bool find_key(const struct thread *thread, const u64 *arguments, struct mapping_key *key) {
    struct stat status;
    if (arguments[2] != PROT_READ || (kernel(fcntl, arguments[4], F_GETFL) & O_ACCMODE) != O_RDONLY ||
        kernel(fstat, arguments[4], &status) != 0) {
        return false;
    }
    *key = (struct mapping_key){status.st_dev,
                                status.st_ino,
                                (u64)status.st_size,
                                status.st_mtime * SECOND_NS + status.st_mtime_nsec,
                                status.st_ctime * SECOND_NS + status.st_ctime_nsec,
                                ALIGN_UP(arguments[1], PAGE_BYTES),
                                arguments[3] & MAP_TYPE,
                                arguments[5],
                                thread->group->serial,
                                thread->group->starts,
                                LOAD(arena.watched_generation)};
    return true;
}

static bool is_same(const struct mapping_key *one, const struct mapping_key *other) {
    u64 difference = 0;
    for (unsigned i = 0; i < sizeof *one / sizeof(u64); i++) {
        difference |= ((const u64 *)one)[i] ^ ((const u64 *)other)[i];
    }
    return !difference;
}

static void log_known_mapping(struct thread *thread, u64 address, const struct known_file *file) {
    u64 page = address / PAGE_BYTES, page_bytes = 1;
    while (page >> 7 * page_bytes) {
        page_bytes++;
    }
    if (log_begin(thread)) {
        log_header(thread, EVENT_MAP, page_bytes + file->event_bytes);
        log_varint(thread, page);
        log_bytes(thread, file->event, file->event_bytes);
        log_commit(thread);
    }
}

RARE void report_file_mapping(struct thread *thread, const struct call *call) {
    const u64 *a = call->arguments, address = (u64)call->result;
    struct mapping_key key;
    struct known_file *file =
        find_key(thread, a, &key) ? &known_files[(key.inode + a[5] / PAGE_BYTES) % KNOWN_FILES] : NULL;
    if (file && file->event_bytes && is_same(&file->key, &key)) {
        return log_known_mapping(thread, address, file);
    }
    expect_large_event(thread, a[1]);
    enum answer answer = ask_recorder(thread, REQUEST_MAPPED, address, ALIGN_UP(a[1], PAGE_BYTES), (u64)(int)a[4]);
    if (file && answer == ANSWER_DONE && thread->answer_value - 1 < MAX_KNOWN_MAPPING_BYTES) {
        file->key = key;
        file->event_bytes = (u32)thread->answer_value;
        memcpy(file->event, local.known_mapping, file->event_bytes);
    }
}
