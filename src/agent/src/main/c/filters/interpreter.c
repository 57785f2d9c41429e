/* Classic BPF, as far as seccomp accepts it. */
#include "filters/filters.h"
#include <linux/filter.h>

enum {
    ADDRESS_AT = offsetof(struct seccomp_data, instruction_pointer),
    ARGUMENTS_AT = offsetof(struct seccomp_data, args)
};

static bool loads_address(const struct filter_step *step) {
    return step->code == (BPF_LD | BPF_W | BPF_ABS) && step->constant >= ADDRESS_AT && step->constant < ARGUMENTS_AT;
}

bool judges_by_address(const struct filter_step *steps, u32 length) {
    for (u32 at = 0; at < length; at++) {
        if (loads_address(&steps[at])) {
            return true;
        }
    }
    return false;
}

static u32 load(const struct filter_step *step, const u32 memory[BPF_MEMWORDS], struct hearing *hearing) {
    switch (BPF_MODE(step->code)) {
    case BPF_ABS:
        hearing->read_address |= loads_address(step);
        hearing->read_arguments |= step->constant >= ARGUMENTS_AT;
        return ((const u32 *)&hearing->call)[step->constant % sizeof hearing->call / sizeof(u32)];
    case BPF_MEM:
        return memory[step->constant % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof hearing->call;
    default:
        return step->constant;
    }
}

static u32 calculate(u16 operation, u32 left, u32 right) {
    switch (operation) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return left / right;
    case BPF_OR:
        return left | right;
    case BPF_AND:
        return left & right;
    case BPF_LSH:
        return left << right % 32;
    case BPF_RSH:
        return left >> right % 32;
    case BPF_XOR:
        return left ^ right;
    default:
        return -left;
    }
}

static u32 jump_distance(const struct filter_step *step, u32 left, u32 right) {
    u16 test = BPF_OP(step->code);
    if (test == BPF_JA) {
        return step->constant;
    }
    bool holds = test == BPF_JEQ   ? left == right
                 : test == BPF_JGT ? left > right
                 : test == BPF_JGE ? left >= right
                                   : left & right;
    return holds ? step->if_true : step->if_false;
}

OUT_OF_LINE u32 run_filter(const struct filter_step *steps, u32 length, struct hearing *hearing) {
    u32 a = 0, x = 0, memory[BPF_MEMWORDS] = {0};
    for (u64 at = 0; at < length; at++) {
        const struct filter_step *step = &steps[at];
        u32 operand = BPF_SRC(step->code) == BPF_X ? x : step->constant;
        switch (BPF_CLASS(step->code)) {
        case BPF_LD:
            a = load(step, memory, hearing);
            break;
        case BPF_LDX:
            x = load(step, memory, hearing);
            break;
        case BPF_ST:
        case BPF_STX:
            memory[step->constant % BPF_MEMWORDS] = BPF_CLASS(step->code) == BPF_ST ? a : x;
            break;
        case BPF_ALU:
            if (BPF_OP(step->code) == BPF_DIV && !operand) {
                return SECCOMP_RET_KILL_THREAD;
            }
            a = calculate(BPF_OP(step->code), a, operand);
            break;
        case BPF_JMP:
            at += jump_distance(step, a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step->code) == BPF_A ? a : step->constant;
        default:
            a = x = BPF_MISCOP(step->code) == BPF_TAX ? a : x;
        }
    }
    return SECCOMP_RET_KILL_PROCESS;
}
