// SPDX-License-Identifier: GPL-2.0
/*
 * The roots of deferred work. A reader that knows nothing of them takes each for one more named
 * root, and so adds its time to no other path. It needs the names to differ, and matches two
 * dumps by them, so each has a hash of the names on the way to it.
 */
#include <linux/jhash.h>

#include "lib/memory.h"
#include "profile/handoffs.h"
#include "render.h"

#define NAME_SIZE	(3 * KSYM_NAME_LEN)
#define TAKEN_SLOTS	BIT(KP_HANDOFF_BITS + 1)

/**
 * struct kp_root_names - What kp_dump_deferred_root() keeps during one dump.
 * @hashes: By the index of a handoff whose root has been written, the hash in its name.
 * @taken: Those hashes, with linear probing. None is 0.
 * @callback: Scratch.
 * @name: Scratch.
 */
struct kp_root_names {
	u32 hashes[BIT(KP_HANDOFF_BITS)];
	u32 taken[TAKEN_SLOTS];
	char callback[KSYM_SYMBOL_LEN];
	char name[NAME_SIZE];
};

static void name_callback(const struct kp_handoff *handoff, char name[KSYM_SYMBOL_LEN])
{
	name[0] = '\0';
	if (handoff->callback)
		sprint_symbol_no_offset(name, handoff->callback);
	/* A module may be leaving meanwhile. Its handoffs get their labels before its symbols go. */
	smp_rmb();
	/* Pairs with kp_handoffs_label(). */
	if (smp_load_acquire(&handoff->kind) & KP_HANDOFF_LABELLED)
		strscpy(name, handoff->label, KSYM_SYMBOL_LEN);
	/* That is "name [module]", or else an address, which must not be shown. */
	if (str_has_prefix(name, "0x"))
		strscpy(name, "[unknown]", KSYM_SYMBOL_LEN);
	*strchrnul(name, ' ') = '\0';
}

static u32 add_text(u32 hash, const char *text)
{
	return jhash(text, strlen(text), hash);
}

/* The roots on the way to @node have been written already, as a snapshot lists origins first. */
static u32 hash_path(const struct kp_root_names *names, const struct kp_profile *profile,
		     const struct kp_node *node)
{
	u32 hash = 0;

	for (; node->func && !node->deferred; node = node->parent)
		hash = add_text(hash + node->func->instance, node->func->name);
	return jhash_1word(node->func ? names->hashes[node->handoff->pooled.index] :
					kp_node_id(profile, node), hash);
}

/* Two callbacks can have one name, as after a module has been loaded again. */
static u32 claim(struct kp_root_names *names, u32 hash)
{
	u32 slot = hash % TAKEN_SLOTS;

	while (!hash || names->taken[slot]) {
		if (!hash || names->taken[slot] == hash)
			slot = hash++;
		slot = (slot + 1) % TAKEN_SLOTS;
	}
	names->taken[slot] = hash;
	return hash;
}

/* Begins the record of the root above @node, which the caller ends. False if memory is short. */
bool kp_dump_deferred_root(struct kp_buffer *buf, const struct kp_profile *profile,
			   const struct kp_node *node, struct kp_root_names **state)
{
	struct kp_root_names *names = *state ?: kp_alloc(sizeof(*names));
	const struct kp_handoff *handoff = node->handoff;
	const struct kp_func *submitter = handoff->origin->func;
	u32 hash;

	*state = names;
	if (!names) {
		kp_buffer_fail(buf, -ENOMEM);
		return false;
	}
	name_callback(handoff, names->callback);
	hash = claim(names, add_text(add_text(hash_path(names, profile, handoff->origin) + node->level,
					      node->func->name), names->callback));
	names->hashes[handoff->pooled.index] = hash;
	snprintf(names->name, NAME_SIZE, "[deferred%s%s #%08x]", submitter ? " by " : "",
		 submitter ? submitter->name : "", hash);

	kp_line_begin(buf, "node");
	kp_line_u64(buf, "id", kp_deferred_root_id(node));
	kp_line_text(buf, "name", names->name);
	kp_line_u64(buf, "deferred", 1);
	kp_line_u64(buf, "origin", kp_node_id(profile, handoff->origin));
	kp_line_text(buf, "callback", names->callback);
	kp_line_text(buf, "context", kp_root_name(profile, node->parent) ?: "");
	return true;
}

void kp_root_names_free(struct kp_root_names *names)
{
	kp_free(names, sizeof(*names));
}
