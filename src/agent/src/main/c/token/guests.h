#pragma once
#include "core/agent.h"

/* In place of its pid, until the clone has returned. */
#define GUEST_UNBORN 0xffffffffU

u64 word_for_kernel(struct thread *guest);
void clear_thread_id(struct thread *thread, u64 address);
void watch_guest(struct thread *guest, u32 pid);
void end_guest(struct thread *guest);
void bury_guest(struct thread *guest);
void look_after_guests(void);
