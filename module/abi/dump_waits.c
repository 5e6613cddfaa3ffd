// SPDX-License-Identifier: GPL-2.0
/* The dump's records "wait", "wait_cause" and "lock_wait". */
#include <linux/interrupt.h>

#include "render.h"
#include "waits.h"

static const char *const softirq_names[] = {
	[HI_SOFTIRQ] = "HI_SOFTIRQ",
	[TIMER_SOFTIRQ] = "TIMER_SOFTIRQ",
	[NET_TX_SOFTIRQ] = "NET_TX_SOFTIRQ",
	[NET_RX_SOFTIRQ] = "NET_RX_SOFTIRQ",
	[BLOCK_SOFTIRQ] = "BLOCK_SOFTIRQ",
	[IRQ_POLL_SOFTIRQ] = "IRQ_POLL_SOFTIRQ",
	[TASKLET_SOFTIRQ] = "TASKLET_SOFTIRQ",
	[SCHED_SOFTIRQ] = "SCHED_SOFTIRQ",
	[HRTIMER_SOFTIRQ] = "HRTIMER_SOFTIRQ",
	[RCU_SOFTIRQ] = "RCU_SOFTIRQ",
};

static_assert(ARRAY_SIZE(softirq_names) == NR_SOFTIRQS);

/*
 * Writes "symbol" or "symbol+0x8" into @name, and returns the symbol's module. Returns NULL if
 * @address has no symbol. *@saved is the index of a name that was kept for it, or 0.
 */
static const char *name_address(const struct kp_snapshot *snap, unsigned long address,
				const u8 *saved, char name[KSYM_SYMBOL_LEN])
{
	char *module, *offset;
	u8 index;

	sprint_symbol(name, address);
	/* A module may be leaving meanwhile. Its names are saved before its symbols go. */
	smp_rmb();
	/* Pairs with kp_waits_save_names(). */
	index = smp_load_acquire(saved);
	if (index)
		strscpy(name, snap->profile->waits->saved[index], KSYM_SYMBOL_LEN);
	if (!*name || str_has_prefix(name, "0x"))
		return NULL;
	/* It reads "symbol+0x8/0x20 [module]". */
	module = strchr(name, '[');
	if (module)
		*strchrnul(module, ']') = '\0';
	*strchrnul(name, '/') = '\0';
	offset = strchr(name, '+');
	if (offset && !strcmp(offset, "+0x0"))
		*offset = '\0';
	return module ? module + 1 : "";
}

static void put_handler(struct kp_buffer *buf, const struct kp_snapshot *snap,
			const struct kp_wait *wait, char name[KSYM_SYMBOL_LEN])
{
	unsigned long handler = wait->key.handler;
	const char *module;

	if (handler <= NR_SOFTIRQS) {
		kp_line_text(buf, "handler", handler ? softirq_names[handler - 1] : "");
		return;
	}
	module = name_address(snap, handler, &wait->saved_handler, name);
	kp_line_text(buf, "handler", module ? name : "[unknown]");
	kp_line_text(buf, "handler_module", module);
}

/* Readers and writers wait for the same lock, so its name leaves out the side. */
static int length_without_side(const char *kind)
{
	return (strstr(kind, "_read") ?: strstr(kind, "_write") ?: strchr(kind, '\0')) - kind;
}

static void put_lock(struct kp_buffer *buf, const struct kp_snapshot *snap,
		     const struct kp_wait *wait, char name[KSYM_SYMBOL_LEN])
{
	const struct kp_wait_key *key = &wait->key;
	const char *module = NULL;

	/* Without the symbols of data, a module's lock would get the name of its last function. */
	if (IS_ENABLED(CONFIG_KALLSYMS_ALL) && key->lock != KP_OTHER_LOCK)
		module = name_address(snap, key->lock, &wait->saved_lock, name);
	if (key->lock == KP_OTHER_LOCK)
		snprintf(name, KSYM_SYMBOL_LEN, "%.*s#other", length_without_side(key->kind), key->kind);
	else if (!module)
		snprintf(name, KSYM_SYMBOL_LEN, "%.*s#%llu", length_without_side(key->kind), key->kind,
			 kp_opaque_number(&key->lock, sizeof(key->lock)));
	kp_line_text(buf, "lock", name);
	kp_line_text(buf, "lock_module", module);
	kp_line_text(buf, "kind", key->kind);
}

static void put_party(struct kp_buffer *buf, const struct kp_profile *profile, const char *name_key,
		      const char *node_key, const struct kp_party *party)
{
	char name[KP_COMM_SIZE] = {};

	memcpy(name, party->name, KP_COMM_SIZE - 1);
	kp_line_text(buf, name_key,
		     kp_root_name(profile, &profile->tree.roots[kp_party_level(party)]) ?: name);
	kp_line_u64(buf, node_key, party->node ? kp_node_id(profile, party->node) : 0);
}

static void dump_wait(struct kp_buffer *buf, const struct kp_snapshot *snap,
		      const struct kp_wait_view *view, char name[KSYM_SYMBOL_LEN])
{
	const struct kp_wait_key *key = &view->wait->key;
	bool whole = key->handler == KP_WHOLE_WAIT;

	kp_line_begin(buf, whole ? "lock_wait" : "wait");
	kp_line_u64(buf, "id", whole ? 0 : view - snap->waits.at);
	put_party(buf, snap->profile, "name", "node", &key->sleeper);
	kp_line_u64(buf, "count", view->count);
	kp_line_u64(buf, "sleep_ns", view->slept);
	kp_line_u64(buf, whole ? "wall_ns" : "blind", view->extra);
	if (!whole) {
		put_party(buf, snap->profile, "waker", "waker_node", &key->waker);
		kp_line_u64(buf, "by_interrupt", kp_party_level(&key->waker) != KP_LEVEL_TASK);
		put_handler(buf, snap, view->wait, name);
	}
	if (key->lock) {
		put_lock(buf, snap, view->wait, name);
		put_party(buf, snap->profile, "holder", "holder_node", &key->holder);
	}
	kp_line_end(buf);
}

static void dump_cause(struct kp_buffer *buf, const struct kp_snapshot *snap,
		       const struct kp_wait_cause *cause)
{
	u32 ids = READ_ONCE(cause->ids);

	if (!kp_snapshot_has_wait(snap, upper_16_bits(ids)) ||
	    !kp_snapshot_has_wait(snap, lower_16_bits(ids)))
		return;
	kp_line_begin(buf, "wait_cause");
	kp_line_u64(buf, "wait", upper_16_bits(ids));
	kp_line_u64(buf, "cause", lower_16_bits(ids));
	kp_line_u64(buf, "count", atomic64_read(&cause->count));
	kp_line_u64(buf, "sleep_ns",
		    kp_ticks_to_shown_ns(&snap->profile->core->timebase, atomic64_read(&cause->slept)));
	kp_line_end(buf);
}

/* @name is scratch. */
void kp_dump_waits(struct kp_buffer *buf, const struct kp_snapshot *snap, char name[KSYM_SYMBOL_LEN])
{
	const struct kp_wait_view *view;
	u32 i;

	kp_array_for_each(view, &snap->waits) {
		if (view->wait)
			dump_wait(buf, snap, view, name);
		cond_resched();
	}
	for (i = 0; snap->waits.count && i < BIT(KP_CAUSE_BITS); i++)
		dump_cause(buf, snap, &snap->profile->waits->causes[i]);
}
