// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>
#include <linux/log2.h>

#include "profile/profile.h"
#include "profile/wait.h"
#include "state.h"

struct kp_engine kp_engine __read_mostly;

void kp_engine_settle(void)
{
	const struct kp_core *core = kp_engine.core;
	u8 watchers = core ? core->watching & core->running : 0;

	kp_engine.plain_wakeups = kp_engine.running && !core->watching;
	kp_engine.only_watcher = watchers ? __ffs(watchers) : 0;
	kp_engine.only_waits = is_power_of_2(watchers) ? core->profiles[__ffs(watchers)]->waits : NULL;
	kp_engine.only_since = kp_engine.only_waits ? kp_engine.only_waits->since : U64_MAX;
}
