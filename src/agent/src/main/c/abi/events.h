/* The event stream as the agents write and read it. docs/events.md describes the format. */
#pragma once

#include "abi/types.h"

enum event_tag {
    /* Compact events, which replay feeds from inside the process. */
    EVENT_CALL = 1,
    EVENT_TIME = 2,
    EVENT_REACH = 3,
    EVENT_SWITCH = 4,
    EVENT_CLOCK = 16, /* plus the clock's slot */
    /* From here on a length follows the tag. */
    EVENT_MEMORY = 32,
    EVENT_REGISTERS = 33,
    EVENT_SIGNAL = 34,
    EVENT_INSTRUCTION = 35,
    EVENT_THREAD_START = 36,
    EVENT_THREAD_END = 37,
    EVENT_FORK = 38,
    EVENT_PROCESS_END = 39,
    EVENT_ADDRESS_SPACE = 40,
    EVENT_TOUCH = 41,
    EVENT_STEP = 42,
    EVENT_MAP = 48,
};

enum { CLOCK_SLOTS = 16, CLOCK_SLOT_TIME_OF_DAY = 15 };

/* An effect of a call starts with its kind, or-ed with the argument that holds its address. */
enum effect { EFFECT_END = 0, EFFECT_WRITE = 8, EFFECT_SENT = 16, EFFECT_STREAM = 24 };
enum { EFFECT_KIND_MASK = 24, EFFECT_SOURCE_MASK = 7, EFFECT_EXPLICIT_ADDRESS = 6 };

/* More output than this goes into memory events, so that no event outgrows a buffer. */
enum { MAX_INLINE_BYTES = 256 * 1024 };

/* Kinds of instruction events beside those of x86/decoding.h: a return to the trampoline of a uprobe, and `int 0x80`.
 */
enum { INSTRUCTION_PROBE_RETURN = 16, INSTRUCTION_FOREIGN_CALL = 18 };

enum signal_origin { SIGNAL_HERE = 0, SIGNAL_FAULT = 1, SIGNAL_EMULATED_FAULT = 2 };
enum end_kind { END_NONE = 0, END_EXIT = 1, END_SIGNAL = 2 };
enum space_change { SPACE_MAP = 1, SPACE_UNMAP, SPACE_PROTECT, SPACE_MOVE, SPACE_DISCARD, SPACE_ZERO, SPACE_DETACH };
