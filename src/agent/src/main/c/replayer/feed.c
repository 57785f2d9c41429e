/*
 * Answers the program's calls from a run of events, without leaving the process. The replayer has checked that the run
 * is well-formed, and takes over after its last event or at the first difference.
 */
#include "abi/feed.h"
#include "x86/kernel.h"
#include "x86/registers.h"

struct feed feed __attribute__((section(".exported")));

static const u8 *cursor;

static u64 read_varint(void) {
    u64 value = 0;
    for (unsigned shift = 0;; shift += 7) {
        u8 byte = *cursor++;
        value |= (u64)(byte & 0x7f) << (shift & 63);
        if (byte < 0x80) {
            return value;
        }
    }
}

static s64 read_signed(void) {
    u64 value = read_varint();
    return (s64)(value >> 1) ^ -(s64)(value & 1);
}

static u32 read_bytes(unsigned count) {
    u32 value = 0;
    for (unsigned i = 0; i < count; i++) {
        value |= (u32)*cursor++ << 8 * i;
    }
    return value;
}

static enum feed_stop apply_effects(void) {
    for (u8 effect; (effect = *cursor++) != EFFECT_END;) {
        u8 source = effect & EFFECT_SOURCE_MASK;
        if ((effect & EFFECT_KIND_MASK) == EFFECT_STREAM) {
            read_varint();
            continue;
        }
        feed.address = source == EFFECT_EXPLICIT_ADDRESS ? read_varint() : call_argument(&feed.registers, source);
        feed.length = read_varint();
        if ((effect & EFFECT_KIND_MASK) == EFFECT_WRITE) {
            guarded_copy((void *)feed.address, cursor, feed.length);
            cursor += feed.length;
        } else if ((u32)guarded_checksum((const void *)feed.address, feed.length) != read_bytes(4)) {
            return FEED_OTHER_OUTPUT;
        }
    }
    return FEED_DONE;
}

static enum feed_stop answer_call(void) {
    u64 signature = read_varint(), number = signature >> 3;
    if (call_number(&feed.registers) != number ||
        (u16)call_check(&feed.registers, number, signature & 7) != read_bytes(2)) {
        return FEED_OTHER_CALL;
    }
    s64 result = read_signed();
    enum feed_stop stop = apply_effects();
    if (stop == FEED_DONE) {
        set_call_result(&feed.registers, (u64)result);
    }
    return stop;
}

static enum feed_stop answer_clock(unsigned slot) {
    bool is_time_of_day = slot == CLOCK_SLOT_TIME_OF_DAY;
    u64 number = is_time_of_day ? __NR_gettimeofday : __NR_clock_gettime;
    if (call_number(&feed.registers) != number || (u8)call_check(&feed.registers, number, 2) != read_bytes(1)) {
        return FEED_OTHER_CALL;
    }
    u64 value = feed.clocks[slot] += (u64)read_signed();
    u64 seconds = is_time_of_day ? value / 1000000 : value / 1000000000;
    const u64 now[] = {seconds, value - seconds * (is_time_of_day ? 1000000 : 1000000000)};
    feed.address = call_argument(&feed.registers, is_time_of_day ? 0 : 1);
    guarded_copy((void *)feed.address, now, sizeof now);
    set_call_result(&feed.registers, 0);
    return FEED_DONE;
}

/* True if the program goes on. */
bool feed_call(void) {
    if (feed.position >= feed.end) {
        feed.stop = FEED_AT_CALL;
        return false;
    }
    cursor = (const u8 *)FEED_START + feed.position;
    u8 tag;
    while ((tag = *cursor++) == EVENT_TIME) {
        read_varint();
    }
    feed.stop = tag == EVENT_CALL ? answer_call() : answer_clock((tag - EVENT_CLOCK) % CLOCK_SLOTS);
    if (feed.stop != FEED_DONE) {
        return false;
    }
    feed.position = (u64)cursor - FEED_START;
    return feed.position < feed.end || feed.runs_on;
}
