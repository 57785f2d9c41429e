/* What a descriptor leads to. Where a filter forbids fstat, the recorder tells as much as the recording needs. */
#include "requests/requests.h"

#include "filters/filters.h"
#include <asm/stat.h>

enum { REGULAR_FILE = 0100000, PROC_BLOCK_BYTES = 1024 };

/* The recorder would look at the wrong descriptors for a guest. */
static bool ask_for_status(struct thread *thread, u32 descriptor, struct stat *status) {
    u32 answer = thread->is_guest ? ANSWER_NONE : ask_recorder(thread, REQUEST_FILE_KIND, descriptor, 0, 0);
    *status = (struct stat){.st_ino = thread->answer_value, .st_mode = answer & FILE_IS_REGULAR ? REGULAR_FILE : 0};
    if (answer & (FILE_IS_STDOUT | FILE_IS_STDERR)) {
        const struct file_identity *stream = &local.streams[!(answer & FILE_IS_STDOUT)];
        status->st_dev = stream->device;
        status->st_ino = stream->inode;
    } else if (answer & FILE_IS_MEMORY) {
        status->st_mode |= 0600;
        status->st_blksize = PROC_BLOCK_BYTES;
    } else {
        status->st_dev = ~0UL;
    }
    return (u8)answer == ANSWER_DONE;
}

RARE bool find_file_status(u32 descriptor, struct stat *status) {
    struct thread *thread = this_thread();
    return agent_may(thread, fstat, descriptor, (u64)status) ? kernel(fstat, descriptor, status) == 0
                                                             : ask_for_status(thread, descriptor, status);
}
