// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/overflow.h>
#include <linux/string.h>

#include "func.h"
#include "memory.h"

#define HASH_BITS_USED	14
#define HASH_BYTES	(sizeof(struct pm_func *) << HASH_BITS_USED)

const char *pm_exit_name(enum pm_exit exit)
{
	static const char *const names[PM_EXITS] = {
		[PM_EXIT_NONE] = "",
		[PM_EXIT_CALL] = "call",
		[PM_EXIT_SWAP] = "swap",
		[PM_EXIT_SHARED] = "shared",
		[PM_EXIT_FPROBE] = "fprobe",
		[PM_EXIT_KRETPROBE] = "kretprobe",
		[PM_EXIT_SCOPE] = "scope",
	};

	return names[exit];
}

static struct pm_func **ip_chain(const struct pm_funcs *funcs, unsigned long ip)
{
	return &funcs->by_ip[hash_long(ip, HASH_BITS_USED)];
}

static struct pm_func **name_chain(const struct pm_funcs *funcs, const char *name)
{
	return &funcs->by_name[hash_32(jhash(name, strlen(name), 0), HASH_BITS_USED)];
}

static size_t func_bytes(const char *name, const char *module)
{
	return sizeof(struct pm_func) + strlen(name) + strlen(module) + 2;
}

static void link_name(struct pm_funcs *funcs, struct pm_func *func)
{
	struct pm_func **chain = name_chain(funcs, func->name);

	func->next_by_name = *chain;
	*chain = func;
	func->id = funcs->count;
	funcs->all[funcs->count++] = func;
}

/* Finds the function, or adds it with no address. NULL if memory is short. */
struct pm_func *pm_funcs_get(struct pm_funcs *funcs, const char *name, const char *module,
			     unsigned int instance)
{
	size_t name_size = strlen(name) + 1;
	struct pm_func *func;

	if (!funcs->by_name)
		funcs->by_name = pm_alloc(HASH_BYTES);
	if (!funcs->by_ip)
		funcs->by_ip = pm_alloc(HASH_BYTES);
	if (!funcs->by_name || !funcs->by_ip)
		return NULL;

	for (func = *name_chain(funcs, name); func; func = func->next_by_name)
		if (func->instance == instance && !strcmp(func->name, name) &&
		    !strcmp(func->module, module))
			return func;

	if (pm_grow(&funcs->all, &funcs->capacity, funcs->count + 1, sizeof(func)))
		return NULL;
	func = pm_alloc(func_bytes(name, module));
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
void pm_funcs_place(struct pm_funcs *funcs, struct pm_func *func, unsigned long ip)
{
	struct pm_func **link;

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

struct pm_func *pm_funcs_find(const struct pm_funcs *funcs, unsigned long ip)
{
	struct pm_func *func = READ_ONCE(*ip_chain(funcs, ip));

	while (func && func->ip != ip)
		func = func->next_by_ip;
	return func;
}

/* Frees the functions. Clients hold pointers to scopes, so those can be kept. */
void pm_funcs_purge(struct pm_funcs *funcs, bool keep_scopes)
{
	size_t i, count = funcs->count;

	funcs->count = 0;
	if (count) {
		memset(funcs->by_ip, 0, HASH_BYTES);
		memset(funcs->by_name, 0, HASH_BYTES);
	}
	for (i = 0; i < count; i++) {
		struct pm_func *func = funcs->all[i];

		if (!keep_scopes || !pm_func_is_scope(func)) {
			pm_free(func, func_bytes(func->name, func->module));
			continue;
		}
		func->spill = NULL;
		func->histogram = NULL;
		func->ip = 0;
		link_name(funcs, func);
	}
	if (funcs->count)
		return;
	pm_free(funcs->by_ip, HASH_BYTES);
	pm_free(funcs->by_name, HASH_BYTES);
	pm_free(funcs->all, funcs->capacity * sizeof(*funcs->all));
	*funcs = (struct pm_funcs){};
}
