// SPDX-License-Identifier: GPL-2.0
/* Starts, stops and changes the rig's recording, as module/instance/ does for a user. */
#include "machine/standins.h"

#include "arch/x86/trampoline.h"
#include "engine/events.h"
#include "rig.h"

/* The rig makes the calls itself, so there is nothing to unhook. */
static void unhook(void)
{
}

static const struct kp_backend probes = { .name = "probes", .stop = unhook };
#if MACHINE_HAS_TRAMPOLINE
static const struct kp_backend trampoline = {
	.name = "trampoline", .stop = unhook, .restore = kp_x86_restore,
};
#else
#define trampoline probes
#endif

void rig_start(struct rig *rig)
{
	struct kp_error err;

	rig_settle(rig);
	KUNIT_ASSERT_EQ(rig->test, kp_engine_start(rig->options.probes ? &probes : &trampoline, &err), 0);
}

/* Open calls may still return afterwards, and no hook sees that. */
void rig_stop(struct rig *rig)
{
	rig_settle(rig);
	kp_engine_stop();
}

static void freeze(struct rig *rig, void (*once)(void *arg), void (*each)(void *arg, u32 cpu),
		   void *arg)
{
	rig_settle(rig);
	mutex_lock(&rig->profile->grow_lock);
	kp_freeze(once, each, arg);
	mutex_unlock(&rig->profile->grow_lock);
}

static void frozen_clear_part(void *profile, u32 cpu)
{
	kp_profile_clear_part(profile, cpu, kp_clock_now());
}

static void frozen_clear(void *profile)
{
	kp_profile_clear(profile);
}

void rig_reset(struct rig *rig)
{
	freeze(rig, frozen_clear, frozen_clear_part, rig->profile);
	kp_profile_finish_clear(rig->profile);
}

static void frozen_rehash(void *profile)
{
	kp_profile_rehash(profile);
}

/* The CPUs start again with empty shards. */
void rig_rehash(struct rig *rig)
{
	freeze(rig, frozen_rehash, NULL, rig->profile);
	kp_profile_refill(rig->profile);
	kp_profile_tidy(rig->profile);
}

struct change {
	struct rig *rig;
	u64 value;
};

static void frozen_set_under(void *arg)
{
	const struct change *change = arg;
	int i;

	memset(kp_under_map, 0, sizeof(kp_under_map));
	for (i = 0; i < RIG_FUNCS; i++) {
		struct kp_func *func = change->rig->funcs[i];

		func->under = change->value & BIT(i);
		*kp_under_slot(func->ip) |= func->under;
	}
	kp_profile_set_under(change->rig->profile, change->value);
}

/* @funcs has a bit for each "under" function. */
void rig_set_under(struct rig *rig, unsigned long funcs)
{
	freeze(rig, frozen_set_under, NULL, &(struct change){ rig, funcs });
}

static void frozen_set_slow(void *arg)
{
	const struct change *change = arg;

	kp_profile_set_slow(change->rig->profile, change->value);
}

void rig_set_slow(struct rig *rig, u64 ns)
{
	struct kp_error err;

	KUNIT_ASSERT_EQ(rig->test, kp_profile_keep_slow_calls(rig->profile, ns, &err), 0);
	freeze(rig, frozen_set_slow, NULL, &(struct change){ rig, ns });
}

struct kp_counter *rig_counter(struct rig *rig, const char *name, enum kp_counter_kind kind)
{
	struct kp_counter wanted = { .name = name, .unit = "bytes", .help = "Some help", .kind = kind };
	struct kp_counter *counter;
	struct kp_error err;

	counter = kp_profile_get_counter(rig->profile, &wanted, true, &err);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(rig->test, counter);
	return counter;
}
