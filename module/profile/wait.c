// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "wait.h"

/* Sleeps outside recorded calls only explain others, so they may fill just so much of the table. */
#define OUTSIDE_LIMIT	(KP_WAITS / 2)
/* There can be a lock in every inode. Past this, new ones share an entry. */
#define LOCKS_LIMIT	(KP_WAITS * 3 / 4)

/* The CPU that added the node may not have marked it yet, and a snapshot must list it. */
static void mark_linked(const struct kp_party *party)
{
	if (party->node && party->node->func)
		WRITE_ONCE(party->node->linked, true);
}

static struct kp_wait *make_wait(struct kp_waits *waits, const struct kp_wait_key *key, u32 limit)
{
	struct kp_wait *wait;
	u32 id;

	if (atomic_read(&waits->used) >= limit)
		return NULL;
	id = atomic_fetch_add_unless(&waits->used, 1, KP_WAITS - 1) + 1;
	if (id == KP_WAITS)
		return NULL;
	wait = &waits->at[id];
	wait->key = *key;
	wait->plain_handler = key->lock ? KP_WHOLE_WAIT : key->handler;
	wait->id = id;
	wait->wanted = key->sleeper.node;
	mark_linked(&key->sleeper);
	mark_linked(&key->waker);
	return wait;
}

static bool has_key(const struct kp_wait *wait, const struct kp_wait_key *key)
{
	return !memcmp(&wait->key, key, sizeof(*key)) && !READ_ONCE(wait->saved_handler) &&
	       !READ_ONCE(wait->saved_lock);
}

/* Two CPUs that add the same entry race for the same last link, so one finds the other's. */
static struct kp_wait *get_below(struct kp_waits *waits, const struct kp_wait_key *key, u32 limit)
{
	struct kp_wait **link = kp_waits_chain(waits, kp_party_sum(key->sleeper.node, key->sleeper.name),
					       kp_party_sum(key->waker.node, key->waker.name), key->lock);
	struct kp_wait *wait, *fresh = NULL;

	for (;; link = &wait->next) {
		wait = READ_ONCE(*link);
		if (!wait) {
			fresh = fresh ?: make_wait(waits, key, limit);
			wait = fresh ? cmpxchg(link, NULL, fresh) : NULL;
		}
		if (!wait || has_key(wait, key))
			return wait ?: fresh;
	}
}

/* Finds or adds an entry; NULL if there is no room for it. */
struct kp_wait *kp_waits_get(struct kp_waits *waits, const struct kp_wait_key *key)
{
	struct kp_wait_key other;
	struct kp_wait *wait;

	if (!key->sleeper.node)
		return get_below(waits, key, OUTSIDE_LIMIT);
	wait = get_below(waits, key, key->lock ? LOCKS_LIMIT : KP_WAITS);
	if (wait || !key->lock)
		return wait;
	other = *key;
	other.lock = KP_OTHER_LOCK;
	return get_below(waits, &other, KP_WAITS);
}

/* Returns the index under which the name of @address is kept. The last index stands for no name. */
static u8 save_name(struct kp_waits *waits, unsigned long address)
{
	u32 index;

	sprint_symbol(waits->scratch, address);
	waits->scratch[KP_SAVED_NAME_SIZE - 1] = '\0';
	for (index = 1; index <= waits->nr_saved; index++)
		if (!strcmp(waits->saved[index], waits->scratch))
			return index;
	if (index < KP_SAVED_NAMES - 1) {
		strscpy(waits->saved[index], waits->scratch, KP_SAVED_NAME_SIZE);
		waits->nr_saved = index;
	}
	return index;
}

/* Keeps the names of the handlers and locks for which @departs, while they have any. */
void kp_waits_save_names(struct kp_waits *waits, bool (*departs)(unsigned long ip, const void *arg),
			 const void *arg)
{
	u32 id, used = waits ? atomic_read(&waits->used) : 0;

	for (id = 1; id <= used; id++) {
		struct kp_wait *wait = &waits->at[id];

		if (!wait->saved_handler && departs(wait->key.handler, arg)) {
			WRITE_ONCE(wait->plain_handler, KP_WHOLE_WAIT);
			/* Pairs with name_address(), which must find the name whole. */
			smp_store_release(&wait->saved_handler, save_name(waits, wait->key.handler));
		}
		if (!wait->saved_lock && departs(wait->key.lock, arg))
			/* See above. */
			smp_store_release(&wait->saved_lock, save_name(waits, wait->key.lock));
	}
}

void kp_waits_clear(struct kp_waits *waits, u64 now)
{
	u32 used = atomic_xchg(&waits->used, 0);

	waits->since = now;
	waits->nr_saved = 0;
	if (!used)
		return;
	memset(waits->chains, 0, sizeof(waits->chains));
	memset(waits->at, 0, (used + 1) * sizeof(*waits->at));
	memset(waits->causes, 0, sizeof(waits->causes));
}
