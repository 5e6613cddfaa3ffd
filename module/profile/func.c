// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/overflow.h>
#include <linux/string.h>

#include "lib/memory.h"
#include "func.h"

#define HASH_BITS_USED	14
#define HASH_BYTES	(sizeof(struct kp_func *) << HASH_BITS_USED)

const char *kp_exit_name(enum kp_exit exit)
{
	static const char *const names[KP_EXITS] = {
		[KP_EXIT_NONE] = "",
		[KP_EXIT_CALL] = "call",
		[KP_EXIT_SWAP] = "swap",
		[KP_EXIT_SHARED] = "shared",
		[KP_EXIT_FPROBE] = "fprobe",
		[KP_EXIT_KRETPROBE] = "kretprobe",
		[KP_EXIT_REGION] = "scope",
	};

	return names[exit];
}

static struct kp_func **ip_chain(const struct kp_funcs *funcs, unsigned long ip)
{
	return &funcs->by_ip[hash_long(ip, HASH_BITS_USED)];
}

static struct kp_func **name_chain(const struct kp_funcs *funcs, const char *name)
{
	return &funcs->by_name[hash_32(jhash(name, strlen(name), 0), HASH_BITS_USED)];
}

static size_t func_bytes(const char *name, const char *module)
{
	return sizeof(struct kp_func) + strlen(name) + strlen(module) + 2;
}

static void link_name(struct kp_funcs *funcs, struct kp_func *func)
{
	struct kp_func **chain = name_chain(funcs, func->name);

	func->next_by_name = *chain;
	*chain = func;
	func->id = funcs->count;
	funcs->all[funcs->count++] = func;
}

struct kp_func *kp_funcs_find_name(const struct kp_funcs *funcs, const char *name,
				   const char *module, unsigned int instance)
{
	struct kp_func *func = funcs->by_name ? *name_chain(funcs, name) : NULL;

	while (func && (func->instance != instance || strcmp(func->name, name) ||
			strcmp(func->module, module)))
		func = func->next_by_name;
	return func;
}

/* Finds the function, or adds it with no address. NULL if memory is short. */
struct kp_func *kp_funcs_get(struct kp_funcs *funcs, const char *name, const char *module,
			     unsigned int instance)
{
	size_t name_size = strlen(name) + 1;
	struct kp_func *func;

	if (!funcs->by_name)
		funcs->by_name = kp_alloc(HASH_BYTES);
	if (!funcs->by_ip)
		funcs->by_ip = kp_alloc(HASH_BYTES);
	if (!funcs->by_name || !funcs->by_ip)
		return NULL;

	func = kp_funcs_find_name(funcs, name, module, instance);
	if (func)
		return func;

	if (kp_grow(&funcs->all, &funcs->capacity, funcs->count + 1, sizeof(func)))
		return NULL;
	func = kp_alloc(func_bytes(name, module));
	if (!func)
		return NULL;
	memcpy(func->name, name, name_size);
	func->module = memcpy(func->name + name_size, module, strlen(module) + 1);
	func->instance = instance;
	func->index = funcs->index;
	link_name(funcs, func);
	return func;
}

/*
 * Gives @func the address @ip, or none if that is 0. Hooks may be running only
 * if it had none.
 */
void kp_funcs_place(struct kp_funcs *funcs, struct kp_func *func, unsigned long ip)
{
	struct kp_func **link;

	if (func->ip) {
		for (link = ip_chain(funcs, func->ip); *link != func; link = &(*link)->next_by_ip)
			;
		*link = func->next_by_ip;
	}
	func->ip = ip;
	if (!ip)
		return;
	link = ip_chain(funcs, ip);
	func->next_by_ip = *link;
	/* Hooks that see the link must see the function filled in. */
	smp_store_release(link, func);
}

struct kp_func *kp_funcs_find(const struct kp_funcs *funcs, unsigned long ip)
{
	struct kp_func *func = READ_ONCE(*ip_chain(funcs, ip));

	while (func && func->ip != ip)
		func = func->next_by_ip;
	return func;
}

void kp_funcs_note_exit(struct kp_funcs *funcs, struct kp_func *func)
{
	if (func->is_exit)
		return;
	func->is_exit = true;
	func->next_exit = funcs->exits;
	/* Allocations walk the list without a lock. */
	smp_store_release(&funcs->exits, func);
}

void kp_funcs_empty(struct kp_funcs *funcs)
{
	struct kp_func *func;
	size_t i;

	kp_funcs_for_each(func, i, funcs) {
		kp_strfree(func->aliases);
		kp_free(func, func_bytes(func->name, func->module));
	}
	kp_free(funcs->by_ip, HASH_BYTES);
	kp_free(funcs->by_name, HASH_BYTES);
	kp_free(funcs->all, funcs->capacity * sizeof(*funcs->all));
	*funcs = (struct kp_funcs){ .index = funcs->index };
}
