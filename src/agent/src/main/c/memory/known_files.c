/*
 * Mapping a file without asking the recorder, as a web server does for each request, and a new program for its
 * libraries. The recorder's answer says whether its event would be the same for as long as the file is, and the agent
 * then logs that event itself. At an exec it gets the answers that the program's earlier runs had.
 */
#include "memory/memory.h"
#include "log/log.h"
#include "requests/requests.h"
#include "token/token.h"
#include <asm/stat.h>
#include <linux/fcntl.h>

#define known (agent_data.known_mappings)

static bool find_key(const u64 *arguments, struct mapping_key *key) {
    struct stat status;
    if ((kernel(fcntl, arguments[4], F_GETFL) & O_ACCMODE) != O_RDONLY || kernel(fstat, arguments[4], &status) != 0) {
        return false;
    }
    *key = (struct mapping_key){status.st_dev,
                                status.st_ino,
                                (u64)status.st_size,
                                status.st_mtime * SECOND_NS + status.st_mtime_nsec,
                                status.st_ctime * SECOND_NS + status.st_ctime_nsec,
                                ALIGN_UP(arguments[1], PAGE_BYTES),
                                arguments[5],
                                (u32)arguments[3] & MAP_TYPE,
                                (u32)arguments[2]};
    return true;
}

static bool is_same(const struct mapping_key *one, const struct mapping_key *other) {
    u64 difference = 0;
    for (unsigned i = 0; i < sizeof *one / sizeof(u64); i++) {
        difference |= ((const u64 *)one)[i] ^ ((const u64 *)other)[i];
    }
    return !difference;
}

static const struct known_mapping *look_up(const struct group *group, const struct mapping_key *key) {
    u32 generation = LOAD(arena.watched_generation);
    if (known.group_serial != group->serial || known.group_starts != group->starts ||
        known.watched_generation != generation) {
        known.count = 0;
        known.group_serial = group->serial;
        known.group_starts = group->starts;
        known.watched_generation = generation;
    }
    for (const struct known_mapping *file = known.list; file < known.list + known.count; file++) {
        if (file->key.inode == key->inode && is_same(&file->key, key)) {
            return file;
        }
    }
    return NULL;
}

static void remember_answer(void) {
    const struct mapping_key *key = &known.asked.key;
    u32 place = known.count;
    if (place < MAX_KNOWN_MAPPINGS) {
        known.count = place + 1;
    } else {
        place = (key->inode + key->offset / PAGE_BYTES) % MAX_KNOWN_MAPPINGS;
    }
    memcpy(&known.list[place], &known.asked, sizeof known.asked);
}

static void log_known_mapping(struct thread *thread, u64 address, const struct known_mapping *file) {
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
    struct mapping_key key = {0};
    bool has_key = find_key(a, &key);
    const struct known_mapping *file = has_key ? look_up(thread->group, &key) : NULL;
    if (file) {
        return log_known_mapping(thread, address, file);
    }
    expect_large_event(thread, a[1]);
    known.asked.key = key;
    enum answer answer = ask_recorder(thread, REQUEST_MAPPED, address, ALIGN_UP(a[1], PAGE_BYTES), (u64)(int)a[4]);
    if (has_key && answer == ANSWER_DONE && thread->answer_value) {
        remember_answer();
    }
}
