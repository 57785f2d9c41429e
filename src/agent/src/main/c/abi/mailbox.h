/* How an agent asks the recorder for what cannot be done inside the process. */
#pragma once

#include "abi/types.h"

enum request {
    REQUEST_HELLO = 1,           /* userfaultfd, socket that takes an event buffer; negative for none */
    REQUEST_REWRITE,             /* address of a syscall instruction, whether the holder asks; refused: later */
    REQUEST_MAPPED,              /* address, length, descriptor or -1; `value`: it is in `known_mappings.asked` */
    REQUEST_FILE_CHANGED,        /* inode, offset, length */
    REQUEST_BEFORE_UNKNOWN,      /* - */
    REQUEST_AFTER_UNKNOWN,       /* - */
    REQUEST_PREPARE_PREEMPT,     /* - */
    REQUEST_PREEMPT,             /* whether it has been stepped here from its last event */
    REQUEST_EXEC,                /* directory descriptor, path */
    REQUEST_EXEC_FAILED,         /* - */
    REQUEST_FINAL_CHECKPOINT,    /* - */
    REQUEST_MAY_INSPECT,         /* address, length; refused unless that is private, anonymous memory */
    REQUEST_UNTRACK,             /* address, length */
    REQUEST_TRACKED_GROWTH,      /* address, length */
    REQUEST_COMPARE_MAPPINGS,    /* address, length; `value`: they differ in nothing but their tracking */
    REQUEST_CLOSE_SEAMS,         /* - */
    REQUEST_STOP_TRACKING,       /* - */
    REQUEST_BEFORE_REMOTE_WRITE, /* -; refused if the call is none */
    REQUEST_AFTER_REMOTE_WRITE,  /* result */
    REQUEST_LEAVE,               /* reason */
    REQUEST_FAILING_EXIT,        /* whether it has caught a crash; `value`: get a last checkpoint */
    REQUEST_BEFORE_FILE_WRITES,  /* inode */
    REQUEST_VIEWS,               /* -; refused if they cannot be guarded */
    REQUEST_FILE_KIND,           /* descriptor; answered with an enum file_kind, and `value`: a regular file's inode */
};

enum leave_reason { LEAVE_SECCOMP = 1, LEAVE_TOO_MANY_THREADS = 3, LEAVE_FILTERED_CALL = 4 };

enum answer {
    ANSWER_NONE = 0,
    ANSWER_DONE,
    ANSWER_REFUSED,
    ANSWER_NEED_TRAMPOLINES, /* map an area near `value`, and ask again */
    ANSWER_STEP,             /* run the `value` bytes in the step pad, and ask again */
};

/* In private memory, which the recorder reads and writes from outside. Each side writes its ticket last. */
struct mailbox {
    u32 ticket; /* 0 while nobody waits, and new for each request, so that a late answer finds no taker */
    u32 request;
    u32 thread;
    u64 arguments[3];
    u64 value;
    u32 answer;
    u32 answered_ticket;
};
