#pragma once
#include "core/agent.h"

void keep_last_words(const struct thread *thread, const struct call *call);
