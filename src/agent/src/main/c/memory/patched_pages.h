/* See patched_pages.c. */
#pragma once

#include "core/agent.h"

void update_patched_pages(const struct call *call);
bool can_restore_code(void);
void restore_code(void);
