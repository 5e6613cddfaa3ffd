// SPDX-License-Identifier: GPL-2.0
#include "engine/clock.h"
#include "engine/engine.h"
#include "lib/memory.h"
#include "instance.h"
#include "status.h"

void kp_instance_status(struct kp_instance *instance, struct kp_status *status)
{
	const struct kp_profile *profile = instance->profile;

	/* A back end that is changing cannot be asked. The next snapshot catches up. */
	if (mutex_trylock(&kp_control.lock)) {
		kp_instance_count_missed(instance, kp_profile_is_running(profile));
		mutex_unlock(&kp_control.lock);
	}
	*status = (struct kp_status){
		.time_ns = ktime_get_ns(),
		.start_ns = instance->start_ns,
		.memory_bytes = kp_memory_bytes(),
		.missed = READ_ONCE(instance->missed),
		.turned_away = kp_engine_turned_away(profile->index) - instance->turned_away,
		.load = instance->load,
		.backend = READ_ONCE(kp_control.backend)->name,
		.clock = kp_clock.tsc ? KP_COUNTER_NAME : "monotonic",
	};
}
