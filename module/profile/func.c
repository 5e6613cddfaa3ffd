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

	for (func = *name_chain(funcs, name); func; func = func->next_by_name)
		if (func->instance == instance && !strcmp(func->name, name) &&
		    !strcmp(func->module, module))
			return func;

	if (kp_grow(&funcs->all, &funcs->capacity, funcs->count + 1, sizeof(func)))
		return NULL;
	func = kp_alloc(func_bytes(name, module));
	if (!func)
		return NULL;
	memcpy(func->name, name, name_size);
	func->module = memcpy(func->name + name_size, module, strlen(module) + 1);
	func->instance = instance;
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

/* Frees the functions. Clients hold pointers to scopes, so those can be kept. */
void kp_funcs_purge(struct kp_funcs *funcs, bool keep_scopes)
{
	size_t i, count = funcs->count;

	funcs->count = 0;
	if (count) {
		memset(funcs->by_ip, 0, HASH_BYTES);
		memset(funcs->by_name, 0, HASH_BYTES);
	}
	for (i = 0; i < count; i++) {
		struct kp_func *func = funcs->all[i];

		if (!keep_scopes || !kp_func_is_region(func)) {
			kp_free(func, func_bytes(func->name, func->module));
			continue;
		}
		func->spill = NULL;
		func->histogram = NULL;
		func->ip = 0;
		link_name(funcs, func);
	}
	if (funcs->count)
		return;
	kp_free(funcs->by_ip, HASH_BYTES);
	kp_free(funcs->by_name, HASH_BYTES);
	kp_free(funcs->all, funcs->capacity * sizeof(*funcs->all));
	*funcs = (struct kp_funcs){};
}
