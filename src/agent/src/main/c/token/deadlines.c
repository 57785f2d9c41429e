/* When a thread that waits for the token, or for lone runners, gives up and ends exactness. */
#include "token/token.h"

enum { MOST_DEADLINES = 5 };

static bool does_recalled_runner_ask(const struct group *group) {
    u32 limit = LOAD(group->parallel.recalls) ? MIN(LOAD(arena.process_limit), (u32)MAX_PROCESSES) : 0;
    for (const struct process *other = arena.processes; other < arena.processes + limit; other++) {
        if (LOAD(other->runs_alone) && LOAD(other->posted_ticket) &&
            &arena.groups[other->group % MAX_GROUPS] == group) {
            return true;
        }
    }
    return false;
}

bool is_recorder_in_the_way(const struct group *group) {
    u32 token = LOAD(group->token);
    bool holder_asks = token - 1 < MAX_PROCESSES && LOAD(arena.processes[token - 1].posted_ticket);
    return token == TOKEN_RECORDER || LOAD(local.gate_is_closed) || holder_asks || LOAD(group->holder_awaits_room) ||
           LOAD(group->state) != GROUP_EXACT ||
           (token == TOKEN_FREE && (LOAD(group->attention) & ATTENTION_RECORDER)) || does_recalled_runner_ask(group);
}

static void give_up(struct group *group, enum observe_reason reason) {
    STORE(local.gate_is_forced, 1);
    leave_exact(group, reason);
}

void give_up_if_late(struct group *group, struct token_wait *wait, u64 slept_ns) {
    if (is_recorder_in_the_way(group)) {
        wait->patience.waited_ns += slept_ns;
        if (!keeps_waiting_for_recorder(&wait->patience)) {
            return give_up(group, REASON_RECORDER_SILENT);
        }
    } else if ((wait->stuck_ns += slept_ns) > settings.deadline_ns) {
        return give_up(group, REASON_TOKEN_STUCK);
    }
    /* The token may move, or seem to, and never come here. */
    if ((wait->total_ns += slept_ns) > MOST_DEADLINES * settings.deadline_ns && !settings.waits_for_recorder) {
        give_up(group, REASON_TOKEN_STUCK);
    }
}
