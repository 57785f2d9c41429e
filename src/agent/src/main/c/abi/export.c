/* Prints the agent's layouts as a Java class, so that the two sides cannot drift apart. */
#include "abi/feed.h"
#include "abi/private.h"
#include <ctype.h>
#include <stdio.h>

static void print_value(const char *name, unsigned long long value) {
    printf(value <= 0x7fffffff ? "    public static final int %s = %llu;\n"
                               : "    public static final long %s = 0x%llxL;\n",
           name, value);
}

static void print_member(const char *prefix, const char *member, size_t value) {
    char name[128];
    snprintf(name, sizeof name, "%s_%s", prefix, member);
    for (char *letter = name; *letter; letter++) {
        *letter = (char)toupper((unsigned char)*letter);
    }
    print_value(name, value);
}

#define VALUE(name) print_value(#name, (unsigned long long)(name))
#define FIELD(type, member) print_member(#type "_at", #member, offsetof(struct type, member))
#define SIZE(type) print_member(#type, "size", sizeof(struct type))

int main(void) {
    puts("package dev.forensics.agent;\n\n/** Generated from the agent's headers. */\npublic final class Abi {");
#include "abi/exported.inc"
#include "abi/exported_filters.inc"
    FIELD(event_buffer, output);
    FIELD(output_ring, claimed);
    FIELD(output_ring, pieces);
    FIELD(output_piece, end);
    FIELD(output_piece, time_ns);
    FIELD(output_piece, tid);
    FIELD(output_piece, stream);
    FIELD(output_piece, text);
    VALUE(OUTPUT_RING_BYTES);
    VALUE(OUTPUT_TEXT_BYTES);
    VALUE(OUTPUT_ALIGNMENT);
    FIELD(event_buffer, wants_output);
#include "abi/exported_rings.inc"
    FIELD(settings, chaos);
    FIELD(chaos_settings, seed);
    FIELD(chaos_settings, longest_hold_ns);
    FIELD(chaos_settings, is_on);
    FIELD(chaos_settings, event_odds);
    FIELD(chaos_settings, program_odds);
    FIELD(chaos_settings, library_odds);
    FIELD(chaos_settings, burst_steps);
    SIZE(signal_action);
    FIELD(local, actions);
    puts("    private Abi() {}\n}");
    return 0;
}
