/* What the agent knows of a process's io_urings and AIO contexts (see async/async.h). The recorder reads it too. */
#pragma once

#include "abi/types.h"

enum { MAX_RINGS = 64, MAX_RING_VIEWS = 2, MAX_BUFFER_GROUPS = 32, MAX_LOANS = 65536, LOAN_BUCKETS = 16384 };

/* Each ring has this much of the agent's addresses: for its ledger, and for what is on its way in or out of place. */
enum {
    RING_AREA_BYTES = 8 << 20,
    RING_PLUGS_OFFSET = 3 << 20,
    RING_COPY_OFFSET = 4 << 20,
    RING_CONTEXT_OFFSET = 6 << 20,
    MAX_RING_VIEW_BYTES = (2 << 20) - PAGE_BYTES,
};

/* The words at the start of an io_uring. An AIO context has its completions' head and tail in the same places. */
enum ring_word {
    RING_SUBMIT_HEAD = 0,
    RING_SUBMIT_TAIL = 1,
    RING_HEAD = 2,
    RING_TAIL = 3,
    RING_DROPPED = 8,
    RING_SUBMIT_FLAGS = 9,
    RING_FLAGS = 10,
    RING_OVERFLOW = 11,
};
enum { URING_HEADER_BYTES = 64, AIO_HEADER_BYTES = 32, AIO_EVENT_BYTES = 32 };

enum ring_kind { RING_NONE = 0, RING_AIO, RING_URING };

/* One of the program's mappings of a ring. */
struct ring_view {
    u64 address; /* zero: there is none */
    u64 real;    /* where the kernel's pages are while a shadow is at `address`, or zero */
    u32 bytes, offset;
    u32 head, submit_tail; /* as the shadow and the ring last agreed */
    u32 is_kept_from_children;
};

struct ring {
    u32 kind;
    u32 lock;
    u32 descriptor;
    u32 has_ledger;
    u64 device, inode;
    struct ring_view view_list[MAX_RING_VIEWS];
    u32 slots, slot_bytes; /* of completions */
    u32 seen;              /* the tail up to which those are in the ledger */
    u64 requests;          /* the program's mapping of the submission entries */
    u32 request_count, request_bytes;
    u32 read_requests;       /* the submission tail up to which those are in the ledger */
    u32 order_offset;        /* of the array that says in which order they are submitted, or zero */
    u32 may_lack_order;      /* it was attached, and that array has held only zeros */
    u32 has_unknown_buffers; /* some that were provided are not in the ledger */
    u32 is_catching_up;      /* the program may have seen completions that the ledger has not */
    u32 is_closing;
    u32 registered_tid, registered_index;
} __attribute__((aligned(64)));

_Static_assert(RINGS_START + (u64)MAX_RINGS * RING_AREA_BYTES <= MIRRORS_START, "layout.h");

struct rings {
    u32 count;   /* one more than the last place in use */
    u32 shadows; /* that are in place, or on their way in or out */
    u32 lock;    /* on the address space, for whoever changes it while there are shadows */
    u32 moves;
    struct ring list[MAX_RINGS];
};

enum loan_kind {
    LOAN_FREE = 0,
    /* The key of these is the one that a request's completions carry. */
    LOAN_REQUEST, /* `bytes` counts the pending requests that have this key */
    LOAN_CHOICE,  /* the kernel picks a buffer of group `address`; `bytes` is set if a device may fill it */
    LOAN_UNKNOWN, /* it may write anywhere */
    LOAN_DATA,    /* the result says how much was written, and `skipped` bytes of it go to earlier buffers */
    LOAN_SECTORS, /* the same, and a device may do the writing */
    LOAN_WHOLE,
    /* The key of these is a buffer's group, shifted left by 16, and its id. */
    LOAN_PROVIDED,
    LOAN_RETURNED,
};

/* Memory that the kernel may write to at any time, or a fact about a pending request. */
struct loan {
    u64 key, address;
    u32 bytes, skipped;
    u32 next; /* a place plus one */
    u32 kind;
};

/* A ring of provided buffers. With no entries, a group that gets its buffers from requests. */
struct buffer_group {
    u64 address;
    u32 entries;
    u16 id, seen;
};

struct ledger {
    u32 loan_limit, first_free, group_count;
    struct buffer_group groups[MAX_BUFFER_GROUPS];
    u32 buckets[LOAN_BUCKETS];
    struct loan loans[MAX_LOANS];
};
_Static_assert(sizeof(struct ledger) <= RING_PLUGS_OFFSET, "the ledger comes first in a ring's area");
