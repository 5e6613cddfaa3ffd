// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "live/hunt.h"

#define POLL_NS (200 * NSEC_PER_MSEC)
/* A busy module never comes to rest, so the wait ends after this many quiet periods' time. */
#define MAX_QUIET_PERIODS 5
/* MODULE_NAME_LEN, less its NUL. */
#define MAX_NAME_LENGTH 55
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

void hunt_add_module(struct hunt *hunt, const char *text)
{
	struct verdict *verdict = &hunt->verdict;
	const char *slash = strrchr(text, '/');
	char *name = arena_strdup(&verdict->arena, slash ? slash + 1 : text);
	char *suffix = strstr(name, ".ko");

	if (suffix)
		*suffix = '\0';
	/* As modprobe does. */
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	if (!*name || name[strspn(name, NAME_LETTERS)] || strlen(name) > MAX_NAME_LENGTH)
		usage_error("--module takes the name of the module to check, such as dummy, not \"%s\"",
			    text);
	if (streq(name, "prof_metrics"))
		usage_error("here --module names the module to check, and the profiler cannot check itself");
	vec_push(&hunt->modules, name);
	xappendf(&hunt->session.wanted[SETTING_FILTER], ":mod:%s\n", name);
	verdict->modules = verdict->modules ?
			   arena_printf(&verdict->arena, "%s, %s", verdict->modules, name) : name;
}

/* A module that is built in has a directory there too, but not this file. */
static bool is_loaded(const char *name)
{
	char *path = xasprintf("/sys/module/%s/initstate", name);
	bool loaded = !access(path, F_OK);

	free(path);
	return loaded;
}

static bool any_is_loaded(const struct hunt *hunt)
{
	const char *name;

	vec_for_each(name, &hunt->modules) {
		if (is_loaded(name))
			return true;
	}
	return false;
}

/*
 * The recording covers all tasks and interrupts. That takes in the module's work items, timers and
 * threads, and also its handlers for hardware, which no following of the command could reach.
 */
static int start(struct hunt *hunt)
{
	struct session *session = &hunt->session;
	struct verdict *verdict = &hunt->verdict;

	session->all = true;
	session->apart = true;
	session->wanted[SETTING_TRACK] = xstrdup("slab pages percpu");
	if (session_open(session) || session_claim(session) || control_barrier(session->control) ||
	    session_start(session))
		return EXIT_FAILURE;
	/* Both need kretprobes, which a kernel may lack. */
	if (session_set(session, SETTING_TRACK, "slab pages percpu vmalloc"))
		vec_push(&verdict->unseen, "vmalloc and bulk allocations");
	if (any_is_loaded(hunt))
		vec_push(&verdict->unseen, "what was allocated before the command");
	vec_push(&verdict->unseen, session->pairs.count ? "other references and ids" :
							  "references and ids, without --pair");
	vec_push(&verdict->unseen, "CMA and device memory");
	vec_push(&verdict->unseen, "objects out of a pool that outlives the module");
	return session_reset(session);
}

/* Returns a snapshot, once nothing suspect is left or nothing more is being freed. */
static struct profile *settle(struct hunt *hunt)
{
	struct session *session = &hunt->session;
	u64 began_ns = monotonic_ns(), changed_ns = began_ns, before = 0;

	for (;;) {
		struct profile *profile = NULL;
		u64 suspects, now_ns = monotonic_ns();

		if (!control_barrier(session->control))
			profile = session_snapshot(session);
		suspects = profile ? verdict_suspects(&hunt->verdict, profile) : 0;
		if (suspects != before)
			changed_ns = now_ns;
		before = suspects;
		if (!suspects || session->watch.interrupted || now_ns - changed_ns >= hunt->quiet_ns ||
		    (now_ns - began_ns) / MAX_QUIET_PERIODS >= hunt->quiet_ns)
			return profile;
		profile_free(profile);
		watch_sleep(&session->watch, min_u64(POLL_NS, hunt->quiet_ns));
	}
}

static int run_once(struct hunt *hunt)
{
	struct session *session = &hunt->session;
	struct profile *profile;

	if (watch_fork(&session->watch, session->command, hunt->stdout_to_stderr) ||
	    session_wait(session, NULL))
		return EXIT_FAILURE;
	watch_again(&session->watch);
	profile = settle(hunt);
	if (!profile)
		return EXIT_FAILURE;
	/* What a command that was cut short still holds is no leak. */
	if (session->watch.interrupted) {
		profile_free(profile);
		return fail("interrupted, so there is no verdict");
	}
	verdict_add_run(&hunt->verdict, profile);
	return 0;
}

/* A call that has not returned is in no function's count, and an exit function makes none. */
static bool has_run(const struct profile *profile, const char *module)
{
	struct function *function;
	struct node *node;

	vec_for_each(function, &profile->functions) {
		if (function->times.calls && streq(function->module, module))
			return true;
	}
	vec_for_each(node, &profile->nodes) {
		if (node->function && streq(node->function->module, module))
			return true;
	}
	return false;
}

/* Why the runs may have had a leak that was not seen, or NULL. */
static const char *find_doubt(struct hunt *hunt, const bool *was_loaded)
{
	static const char *const losses[] = { "lost_resources", "lost_no_stack", "lost_unseen" };
	struct arena *arena = &hunt->verdict.arena;
	const struct profile *profile = hunt->verdict.profile;
	const char *name;

	if (hunt->session.watch.status)
		return "the command failed";
	if (!streq(profile_setting(profile, "enable"), "1"))
		return "the profiler stopped, and the kernel's log says why";
	vec_for_each(name, &hunt->modules) {
		if (has_run(profile, name) || (was_loaded[name_i] && !is_loaded(name)))
			continue;
		if (is_loaded(name))
			return arena_printf(arena, "no function of %s was called", name);
		return arena_printf(arena, "no module %s ran. Is that its name, and is it not built in?",
				    name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		if (profile_number(profile, losses[i]))
			return arena_printf(arena, "allocations may have gone unseen (%s)", losses[i]);
	}
	if (profile->skipped.count)
		return "some of the functions could not be hooked";
	return NULL;
}

int hunt_run(struct hunt *hunt)
{
	struct verdict *verdict = &hunt->verdict;
	bool *was_loaded = xcalloc(hunt->modules.count, sizeof(bool));
	const char *name;
	int status;

	vec_for_each(name, &hunt->modules)
		was_loaded[name_i] = is_loaded(name);
	status = start(hunt);
	while (!status && verdict->runs < hunt->repeat && !hunt->session.watch.status)
		status = run_once(hunt);
	if (!status) {
		verdict->loaded = any_is_loaded(hunt);
		verdict->doubt = find_doubt(hunt, was_loaded);
	}
	free(was_loaded);
	return status;
}

int hunt_close(struct hunt *hunt)
{
	free(hunt->modules.at);
	verdict_free(&hunt->verdict);
	return session_close(&hunt->session);
}
