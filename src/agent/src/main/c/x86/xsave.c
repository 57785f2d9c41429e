/* Editing and exporting a thread's vector state without touching the CPU's. */
#include "x86/internal.h"

enum { X87_REGISTERS_AT = 32, XMM_AT = 160, XMM_BYTES = 256, DEFAULT_X87_CONTROL = 0x37f, SSE_OR_AVX = 6 };

/* All keys but the first are closed. */
enum { DEFAULT_KEY_RIGHTS = 0x55555554 };

/* A handler starts with clean vector registers, and the default rights to protection keys. */
void reset_vectors(struct thread *thread) {
    *used_components(thread->xsave) = settings.xsave_mask & 1 << PROTECTION_KEY_COMPONENT;
    if (*used_components(thread->xsave)) {
        *(u32 *)(thread->xsave + settings.component_offsets[PROTECTION_KEY_COMPONENT]) = DEFAULT_KEY_RIGHTS;
    }
    *(u32 *)(thread->xsave + MXCSR_AT) = DEFAULT_MXCSR;
}

/* XSAVEOPT leaves stale bytes in unused components, and a handler may read them. */
void clear_unused_components(u8 *xsave) {
    u64 used = *used_components(xsave);
    if (!(used & 1)) {
        memset(xsave, 0, MXCSR_AT);
        memset(xsave + X87_REGISTERS_AT, 0, XMM_AT - X87_REGISTERS_AT);
        *(u16 *)xsave = DEFAULT_X87_CONTROL;
    }
    if (!(used & 2)) {
        memset(xsave + XMM_AT, 0, XMM_BYTES);
    }
    for (unsigned i = 2; i < XSAVE_COMPONENTS; i++) {
        if ((settings.xsave_mask & ~used) >> i & 1) {
            memset(xsave + settings.component_offsets[i], 0, settings.component_sizes[i]);
        }
    }
    *used_components(xsave) |= LEGACY_COMPONENTS;
}

static bool write_part(u64 address, const u8 *xsave, u64 start, u64 end) {
    return write_program(address + start, xsave + start, end - start);
}

static bool is_all_zero(const u8 *bytes, u64 count) {
    while (count && !bytes[count - 1]) {
        count--;
    }
    return !count;
}

/* A hidden component stays out of a saved area unless it holds something, as it may in a process that was attached. */
static u64 components_to_save(u8 *xsave) {
    u64 components = shown_components(), held = settings.xsave_mask & *used_components(xsave) & ~components;
    for (unsigned i = 2; i < XSAVE_COMPONENTS; i++) {
        if (held >> i & 1 && !is_all_zero(xsave + settings.component_offsets[i], settings.component_sizes[i])) {
            components |= 1UL << i;
        }
    }
    return components;
}

/* Does what XSAVE or XSAVEC would, for the components in edx:eax. Returns the extent written, or zero for a fault. */
u64 write_xsave_area(struct thread *thread, u64 address, bool is_compact) {
    u8 *xsave = thread->xsave;
    u64 asked = (thread->registers.rdx << 32 | (u32)thread->registers.rax) & components_to_save(xsave);
    u64 header[2], end = HEADER_AT + HEADER_BYTES, compact_offset = end;
    if (address % 64 || !read_program(header, address + HEADER_AT, sizeof header)) {
        return 0;
    }
    clear_unused_components(xsave);
    u64 used = *used_components(xsave) & asked;
    header[0] = is_compact ? used : (header[0] & ~asked) | used;
    header[1] = is_compact ? asked | 1UL << 63 : header[1];
    bool is_written = write_program(address + HEADER_AT, header, sizeof header);
    if (asked & 1) {
        is_written &= write_part(address, xsave, 0, MXCSR_AT) && write_part(address, xsave, X87_REGISTERS_AT, XMM_AT);
    }
    if (asked & SSE_OR_AVX) {
        is_written &= write_part(address, xsave, MXCSR_AT, X87_REGISTERS_AT);
    }
    if (asked & 2) {
        is_written &= write_part(address, xsave, XMM_AT, XMM_AT + XMM_BYTES);
    }
    for (unsigned i = 2; i < XSAVE_COMPONENTS; i++) {
        u64 offset = is_compact ? compact_offset : settings.component_offsets[i], bytes = settings.component_sizes[i];
        compact_offset += asked >> i & 1 ? bytes : 0;
        if ((is_compact ? used : asked & settings.xsave_mask) >> i & 1) {
            is_written &= write_program(address + offset, xsave + settings.component_offsets[i], bytes);
            end = end > offset + bytes ? end : offset + bytes;
        }
    }
    return is_written ? end : 0;
}
