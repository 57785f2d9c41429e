/*
 * Plays a run of events without leaving the process. The replayer has checked that the run is well-formed, and takes
 * over after its last event or at the first difference.
 */
#include "replayer/replayer.h"
#include "x86/kernel.h"
#include "x86/registers.h"
#include "x86/replayed_thread.h"

enum { SIGNAL_INFO_BYTES = 128 };

struct registers standing __attribute__((section(".exported")));

static ALWAYS_INLINE u64 read_varint(const u8 **cursor) {
    u64 value = 0;
    for (unsigned shift = 0;; shift += 7) {
        u8 byte = *(*cursor)++;
        value |= (u64)(byte & 0x7f) << (shift & 63);
        if (byte < 0x80) {
            return value;
        }
    }
}

static ALWAYS_INLINE s64 read_signed(const u8 **cursor) {
    u64 value = read_varint(cursor);
    return (s64)(value >> 1) ^ -(s64)(value & 1);
}

#define READ(type, cursor) (*(cursor) += sizeof(type), ((const type *)*(cursor))[-1])

static const u8 *apply_effects(const u8 *cursor, bool keeps_output) {
    for (u8 effect; (effect = *cursor++) != EFFECT_END;) {
        u8 source = effect & EFFECT_SOURCE_MASK;
        if ((effect & EFFECT_KIND_MASK) == EFFECT_STREAM) {
            read_varint(&cursor);
            continue;
        }
        u64 address = source == EFFECT_EXPLICIT_ADDRESS ? read_varint(&cursor) : call_argument(&standing, source);
        u64 length = read_varint(&cursor);
        if ((effect & EFFECT_KIND_MASK) == EFFECT_WRITE) {
            write_program(address, cursor, length);
            cursor += length;
        } else if ((u32)guarded_checksum((const void *)address, length) != READ(u32, &cursor)) {
            feed.address = address;
            feed.length = length;
            end_run(FEED_OTHER_OUTPUT, true);
        } else if (keeps_output) {
            read_program(feed.output + feed.output_bytes, address, length);
            feed.output_bytes += length;
        }
    }
    return cursor;
}

static const u8 *answer_call(const u8 *cursor, bool keeps_output) {
    u64 signature = read_varint(&cursor), number = signature >> 3;
    if (call_number(&standing) != number || (u16)call_check(&standing, number, signature & 7) != READ(u16, &cursor)) {
        end_run(FEED_OTHER_CALL, true);
    }
    s64 result = read_signed(&cursor);
    cursor = apply_effects(cursor, keeps_output);
    return_from_call((u64)result);
    return cursor;
}

static const u8 *answer_clock(const u8 *cursor, unsigned slot) {
    bool is_time_of_day = slot == CLOCK_SLOT_TIME_OF_DAY;
    u64 number = is_time_of_day ? __NR_gettimeofday : __NR_clock_gettime;
    if (call_number(&standing) != number || (u8)call_check(&standing, number, 2) != READ(u8, &cursor)) {
        end_run(FEED_OTHER_CALL, true);
    }
    u64 value = feed.clocks[slot] += (u64)read_signed(&cursor);
    u64 seconds = is_time_of_day ? value / 1000000 : value / 1000000000;
    u64 *now = (u64 *)call_argument(&standing, is_time_of_day ? 0 : 1);
    now[0] = seconds;
    now[1] = value - seconds * (is_time_of_day ? 1000000 : 1000000000);
    return_from_call(0);
    return cursor;
}

static void write_memory(const u8 *payload, u64 length) {
    u64 address = READ(u64, &payload);
    write_program(address, payload, length - sizeof address);
}

/* Its frame and its handler's registers follow as events of their own. */
static void check_signal(const u8 *payload, bool is_at_call) {
    const u8 *registers = payload + 2 * sizeof(u64) + SIGNAL_INFO_BYTES;
    if (is_at_call || !is_standing_at((const struct registers *)registers)) {
        end_run(FEED_OTHER_SIGNAL, is_at_call);
    }
}

static bool needs_call(u8 tag) {
    return tag != EVENT_TIME && tag != EVENT_SWITCH && tag < EVENT_MEMORY;
}

/* Plays events until a thread has to run. It returns only if that is the one that came in. */
static void play(bool is_at_call, bool has_come_in) {
    while (feed.position < *(volatile u64 *)&feed.end) {
        const u8 *cursor = feed.events + feed.position;
        u8 tag = *cursor++;
        u8 next_slot = (u8)feed.slot;
        if (needs_call(tag) && !is_at_call) {
            if (!has_come_in) {
                resume_standing_thread();
            }
            return;
        }
        if (tag == EVENT_CALL || tag == FEED_CALL_WITH_OUTPUT) {
            cursor = answer_call(cursor, tag != EVENT_CALL);
            is_at_call = false;
        } else if (tag >= EVENT_MEMORY) {
            u64 length = read_varint(&cursor);
            if (tag == EVENT_MEMORY) {
                write_memory(cursor, length);
            } else if (tag == EVENT_SIGNAL) {
                check_signal(cursor, is_at_call);
            } else {
                next_slot = *cursor;
            }
            cursor += length;
        } else if (tag >= EVENT_CLOCK) {
            cursor = answer_clock(cursor, tag - EVENT_CLOCK);
            is_at_call = false;
        } else if (tag == EVENT_TIME) {
            read_varint(&cursor);
        } else if (tag == EVENT_SWITCH) {
            next_slot = cursor[0];
            cursor += cursor[1] - 1;
        }
        feed.position = (u64)(cursor - feed.events);
        if (next_slot != feed.slot) {
            pass_turn(next_slot, is_at_call);
            is_at_call = feed.slots[feed.slot].is_at_call;
            has_come_in = false;
        }
    }
    end_run(FEED_DONE, is_at_call);
}

/* False if the replayer is to get the call. */
bool feed_call(void) {
    if (!feed.is_on) {
        return false;
    }
    play(true, true);
    return true;
}

/* The replayer starts each process of a run here. */
void start_run(u32 process) {
    join_run(process);
    play(feed.slots[feed.slot].is_at_call, false);
}
