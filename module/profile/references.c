// SPDX-License-Identifier: GPL-2.0
#include "references.h"

/* An NMI may have interrupted the holder of a &kp_stripe.lock. */
static bool may_lock(struct kp_share *share)
{
	if (share->in_nmi)
		kp_lose(share, KP_LOST_RESOURCES);
	return !share->in_nmi;
}

/* With the chain's lock held. The caller has found no entry of @site. */
static void add_entry(struct kp_share *share, struct kp_chain chain, struct kp_site *site,
		      unsigned long key, u64 now)
{
	/* No site has a NULL counter, so this replaces none of the object's other entries. */
	kp_chain_add(share, chain, NULL, site, key, 1, now);
}

void kp_reference_get(struct kp_resources *resources, struct kp_share *share, struct kp_site *site,
		      unsigned long key, u64 now)
{
	struct kp_chain chain = kp_chain_of(resources, key);
	struct kp_resource *entry;

	if (!may_lock(share))
		return;
	kp_lock(&chain.stripe->lock);
	for (entry = *chain.head; entry; entry = entry->next)
		if (entry->key == key && entry->site == site)
			break;
	if (entry) {
		atomic64_inc(&site->total);
		kp_raise_to(&site->largest, ++entry->size);
		kp_raise_to(&site->peak, atomic64_inc_return(&site->value));
	} else {
		add_entry(share, chain, site, key, now);
	}
	kp_unlock(&chain.stripe->lock);
}

/* The module of the innermost function on @path that is in one; NULL if none is. */
static const char *owner_of(const struct kp_node *path)
{
	for (; path->func; path = path->parent)
		if (*path->func->module)
			return path->func->module;
	return NULL;
}

/*
 * Whether @put can be giving back a reference that was taken on @path. A process that closes a
 * file puts a reference that no hook saw it get, and that must not make up for one that a
 * driver has leaked. So a module's references are given back only by that module.
 */
static bool may_answer(const struct kp_put *put, const struct kp_node *path)
{
	const char *owner = owner_of(path);
	struct kp_frame *frame;

	if (!put->recorded)
		return false;
	if (!owner || !strcmp(put->func->module, owner) || (put->exit && !strcmp(put->exit->module, owner)))
		return true;
	for (frame = put->caller; frame; frame = kp_frame_caller(frame))
		if (!strcmp(kp_frame_func(frame)->module, owner))
			return true;
	return false;
}

static u32 depth_of(const struct kp_node *node)
{
	u32 depth = 0;

	for (; node->parent; node = node->parent)
		depth++;
	return depth;
}

/* How many calls, from the outermost on, two paths have in common. */
static u32 shared_depth(const struct kp_node *a, const struct kp_node *b)
{
	u32 depth = depth_of(a), other = b ? depth_of(b) : 0;

	for (; depth > other; depth--)
		a = a->parent;
	for (; other > depth; other--)
		b = b->parent;
	for (; depth && a != b; depth--) {
		a = a->parent;
		b = b->parent;
	}
	return depth;
}

/* Ranks @site by the path that last gave back one of its references: @path, none, or another. */
static u32 habit(const struct kp_site *site, const void *path)
{
	const void *last = READ_ONCE(site->released_on);

	return last == path ? 2 : !last;
}

/**
 * struct choice - The entry that a put is taken to answer.
 * @link: What points to it in its chain, or NULL if there is none.
 * @depth: Its shared_depth() with the put's path.
 * @held: The object has an entry, though perhaps none that the put can answer.
 * @guessed: Another entry has that depth too.
 */
struct choice {
	struct kp_resource **link;
	u32 depth;
	bool held;
	bool guessed;
};

/* Takes the entry with the nearest path; of equals the one with the best habit(), then the oldest. */
static struct choice choose(struct kp_chain chain, const struct kp_put *put,
			    const struct kp_node *path, const void *mark)
{
	struct kp_resource *entry, **link;
	struct choice best = {};
	u32 depth;

	for (link = chain.head; (entry = *link); link = &entry->next) {
		if (entry->key != put->key || entry->site->counter != put->counter)
			continue;
		best.held = true;
		if (!may_answer(put, entry->site->node))
			continue;
		depth = shared_depth(kp_node_plain(entry->site->node), path);
		if (best.link && depth < best.depth)
			continue;
		best.guessed = best.link && depth == best.depth;
		/* Older entries come later in a chain. */
		if (!best.guessed || habit(entry->site, mark) >= habit((*best.link)->site, mark))
			best.link = link;
		best.depth = depth;
	}
	return best;
}

void kp_reference_put(struct kp_resources *resources, struct kp_share *share,
		      const struct kp_put *put)
{
	const struct kp_node *path = put->caller ? kp_node_plain(put->caller->node) : NULL;
	struct kp_chain chain = kp_chain_of(resources, put->key);
	const void *mark = (const void *)path ?: put->func;
	struct kp_resource *entry;
	struct choice choice;

	if (!kp_resource_may_be_live(resources, put->key) || !may_lock(share))
		return;
	kp_lock(&chain.stripe->lock);
	choice = choose(chain, put, path, mark);
	share->counts.ignored_puts += choice.held && !choice.link;
	share->counts.guessed_puts += choice.guessed;
	if (choice.link) {
		entry = *choice.link;
		if (!choice.guessed)
			WRITE_ONCE(entry->site->released_on, mark);
		if (entry->size > 1) {
			entry->size--;
			atomic64_dec(&entry->site->value);
		} else {
			/* It removes the first match from there on, which is @entry. */
			chain.head = choice.link;
			kp_chain_remove(share, chain, put->counter, put->key);
		}
	}
	kp_unlock(&chain.stripe->lock);
}

void kp_references_forget(struct kp_profile *profile, const struct kp_counter *counter)
{
	struct kp_share *share = &profile->core->cpus[0]->shares[profile->index];
	struct kp_resources *resources = &profile->resources;
	struct kp_resource *entry;
	u32 i;

	/* Each round removes some entry of the object, so at last this one. */
	kp_pool_for_each(entry, i, &resources->entries)
		while (entry->site && entry->site->counter == counter)
			kp_chain_remove(share, kp_chain_of(resources, entry->key), counter, entry->key);
}
