// SPDX-License-Identifier: GPL-2.0
#include <sys/file.h>
#include <unistd.h>

#include "lib/numeral.h"
#include "lib/output.h"
#include "live/budget.h"
#include "live/live.h"
#include "live/resolve.h"
#include "live/rules.h"
#include "live/session.h"
#include "model/splits.h"
#include "model/timing.h"

#define EXCERPT_BYTES 60

static const char *const names[SETTINGS] = {
	[SETTING_PIDS] = "pids",
	[SETTING_CGROUP] = "cgroup",
	[SETTING_SLOW_NS] = "slow_ns",
	[SETTING_TRACK] = "track",
	[SETTING_TIMING] = "timing",
	[SETTING_ERRORS] = "errors",
	[SETTING_FOLLOW] = "follow",
	[SETTING_TRACE] = "trace",
	[SETTING_WHEN] = "when",
	[SETTING_PAIR] = "pair",
	[SETTING_SPLIT] = "split",
	[SETTING_UNDER] = "under",
	[SETTING_FILTER] = "filter",
	[SETTING_ENABLE] = "enable",
};

static void add_word(char **list, const char *word)
{
	xappendf(list, "%s%s", *list ? " " : "", word);
}

/* Adds each word of the option's value, between commas or spaces, to a setting. */
static void add_words(struct session *session, enum session_setting setting, const char *option)
{
	bool any = false;

	for (char *word = strtok(optarg, ", \t\r\n"); word; word = strtok(NULL, ", \t\r\n")) {
		if (setting == SETTING_PIDS)
			add_word(&session->wanted[setting],
				 format_number(option_number(option, word, 1, INT_MAX)).text);
		else
			add_word(&session->wanted[setting], word);
		any = true;
	}
	if (!any)
		usage_error("%s needs a value", option);
}

bool session_wants_timing(const struct session *session, const char *mode)
{
	return session->wanted[SETTING_TIMING] && streq(session->wanted[SETTING_TIMING], mode);
}

/* Whether the user asked for a timing that leaves some calls without a path. */
static bool wants_untimed_calls(const struct session *session)
{
	return session->wanted[SETTING_TIMING] && !session_wants_timing(session, "all");
}

/* What a setting is when nobody has set it. */
static const char *unset_value(enum session_setting setting)
{
	if (setting == SETTING_ERRORS || setting == SETTING_FOLLOW)
		return "0";
	return setting == SETTING_TIMING ? "all" : "";
}

/* An older module lacks some of the settings, and works as if they were unset. */
static bool module_has(enum session_setting setting)
{
	char *path = xasprintf(LIVE_SYSFS "/%s", names[setting]);
	bool has = setting < SETTING_TIMING || setting > SETTING_SPLIT || !access(path, F_OK);

	free(path);
	return has;
}

bool session_can_trace(const struct session *session)
{
	return !wants_untimed_calls(session) && module_has(SETTING_TRACE);
}

int session_refuse_old_module(const char *option)
{
	return fail("the loaded module prof_metrics is too old for %s. Unload it with rmmod prof_metrics, and load the one that came with kprof",
		    option);
}

static void add_expression(struct session *session, enum expression_use use)
{
	const char *option = use == EXPRESSION_WHEN ? "--when" : "--split";
	struct expression *other, *expression = expression_parse(option, optarg, use);
	size_t count = 0;

	vec_push(&session->expressions, expression);
	vec_for_each(other, &session->expressions) {
		count += !other->op == !expression->op;
		if (other != expression && !other->op && !expression->op &&
		    streq(other->rule, expression->rule))
			usage_error("%s can be split in only one way at a time. Run a second kprof beside this one",
				    expression->rule);
	}
	if (count > EXPRESSIONS_MAX)
		usage_error("%s can be given at most %d times", option, EXPRESSIONS_MAX);
}

/* Needs the module, to find the functions. */
static int resolve_expressions(struct session *session)
{
	struct expression *expression;

	if (session->wanted[SETTING_ERRORS] && !module_has(SETTING_ERRORS))
		return session_refuse_old_module("errors");
	if (session->wanted[SETTING_FOLLOW] && !module_has(SETTING_FOLLOW))
		return session_refuse_old_module("--follow");
	if (session->wanted[SETTING_TRACE] && !module_has(SETTING_TRACE))
		return session_refuse_old_module("traces");
	vec_for_each(expression, &session->expressions) {
		enum session_setting setting = expression->op ? SETTING_WHEN : SETTING_SPLIT;

		if (!module_has(setting))
			return session_refuse_old_module("--split and --when");
		if (resolve_into_setting(expression, &session->wanted[setting]))
			return EXIT_FAILURE;
	}
	if (session->pairs.count && !module_has(SETTING_PAIR))
		return session_refuse_old_module("--pair");
	return pairs_resolve(&session->pairs, &session->wanted[SETTING_PAIR]);
}

bool session_option(struct session *session, int option)
{
	char **wanted = session->wanted;

	switch (option) {
	case 'f':
	case OPTION_UNDER:
	case OPTION_TRACE:
		if (rules_add(&wanted[option == 'f' ? SETTING_FILTER :
				      option == OPTION_UNDER ? SETTING_UNDER : SETTING_TRACE], optarg))
			exit(*optarg == '@' ? EXIT_FAILURE : EXIT_USAGE);
		break;
	case 'p':
		add_words(session, SETTING_PIDS, "--pid");
		break;
	case OPTION_TRACK:
		add_words(session, SETTING_TRACK, "--track");
		break;
	case OPTION_TIMING:
		if (!streq(optarg, "all") && !streq(optarg, "rotate") && !streq(optarg, "off"))
			usage_error("--timing takes all, rotate or off, not \"%s\"", optarg);
		free(wanted[SETTING_TIMING]);
		wanted[SETTING_TIMING] = xstrdup(optarg);
		break;
	case OPTION_ERRORS:
		wanted[SETTING_ERRORS] = wanted[SETTING_ERRORS] ?: xstrdup("1");
		break;
	case OPTION_FOLLOW:
		wanted[SETTING_FOLLOW] = wanted[SETTING_FOLLOW] ?: xstrdup("1");
		break;
	case OPTION_SPLIT:
	case OPTION_WHEN:
		add_expression(session, option == OPTION_WHEN ? EXPRESSION_WHEN : EXPRESSION_SPLIT);
		break;
	case OPTION_PAIR:
		pairs_add(&session->pairs, optarg);
		break;
	case OPTION_CGROUP:
		if (wanted[SETTING_CGROUP] || !*optarg)
			usage_error("--cgroup takes one path");
		wanted[SETTING_CGROUP] = xstrdup(optarg);
		break;
	case 'a':
		session->all = true;
		break;
	case 'd':
		session->duration_ns = option_duration("--duration", optarg, NSEC_PER_SEC);
		break;
	case OPTION_USER:
		user_free(session->user);
		session->user = user_find(optarg);
		break;
	case OPTION_MODULE:
		session->module = optarg;
		break;
	default:
		return false;
	}
	if (!!wanted[SETTING_PIDS] + !!wanted[SETTING_CGROUP] + session->all > 1)
		usage_error("choose one of --pid, --cgroup and --all");
	if (wants_untimed_calls(session) && wanted[SETTING_ERRORS])
		usage_error("errors need the result of every call, which --timing %s does not see. Use --timing all",
			    wanted[SETTING_TIMING]);
	if (wants_untimed_calls(session) && wanted[SETTING_FOLLOW])
		usage_error("--follow needs the path of every call, which --timing %s does not keep. Use --timing all",
			    wanted[SETTING_TIMING]);
	if (wants_untimed_calls(session) && wanted[SETTING_TRACE])
		usage_error("a trace needs the time of every call, which --timing %s does not take. Use --timing all",
			    wanted[SETTING_TIMING]);
	if (wants_untimed_calls(session) && session->pairs.count)
		usage_error("--pair needs the path of every call, which --timing %s does not keep. Use --timing all",
			    wanted[SETTING_TIMING]);
	if (wants_untimed_calls(session) && track_has(wanted[SETTING_TRACK] ?: "", "wakeups"))
		usage_error("wake-ups need the path of every call, which --timing %s does not keep. Use --timing all",
			    wanted[SETTING_TIMING]);
	if (wants_untimed_calls(session) && track_needs_every_path(wanted[SETTING_TRACK] ?: ""))
		usage_error("--track slab and pages, like vmalloc and percpu, need the path of every call, which --timing %s does not keep. Use --timing all",
			    wanted[SETTING_TIMING]);
	return true;
}

bool session_has_settings(const struct session *session)
{
	for (int i = 0; i < SETTINGS; i++) {
		if (session->wanted[i])
			return true;
	}
	return session->expressions.count || session->pairs.count;
}

static bool was_enabled(const struct session *session)
{
	return streq(session->found[SETTING_ENABLE], "1");
}

static bool had_rules(const struct session *session)
{
	return *session->found[SETTING_FILTER] || *session->found[SETTING_UNDER] ||
	       *session->found[SETTING_PAIR] || *session->found[SETTING_WHEN] ||
	       *session->found[SETTING_SPLIT] || *session->found[SETTING_TRACE];
}

int session_open(struct session *session)
{
	if (session->user && !session->command)
		usage_error("--user needs a command to run, after --");
	session->lock = -1;
	session->opened = true;
	watch_init(&session->watch);
	session->watch.user = session->user;
	if (live_load(session->module))
		return EXIT_FAILURE;
	if (wants_untimed_calls(session) && !module_has(SETTING_TIMING))
		return session_refuse_old_module(session_wants_timing(session, "off") ? "--timing off" :
											"--timing rotate");
	if (resolve_expressions(session))
		return EXIT_FAILURE;

	/*
	 * Without write access skip the lock, so that a reader can still follow
	 * a running recording.
	 */
	if (session_has_settings(session) || !access(LIVE_SYSFS "/filter", W_OK)) {
		session->lock = live_lock("filter", false);
		if (session->lock == -1)
			return EXIT_FAILURE;
	}
	for (int i = 0; i < SETTINGS; i++) {
		if (!module_has(i))
			session->found[i] = xstrdup(unset_value(i));
		else
			session->found[i] = live_get(names[i]);
		if (!session->found[i])
			return EXIT_FAILURE;
	}
	session->running = session->lock == LIVE_LOCK_TAKEN ||
			   (was_enabled(session) && had_rules(session));
	return 0;
}

bool session_may_record(const struct session *session)
{
	return session->lock != -1;
}

struct excerpt {
	char text[EXCERPT_BYTES + sizeof("...")];
};

/* The start of a setting's value, on one line. */
static struct excerpt excerpt(const char *value)
{
	struct excerpt start;

	snprintf(start.text, sizeof(start.text), "%.*s%s", EXCERPT_BYTES, value,
		 strlen(value) > EXCERPT_BYTES ? "..." : "");
	for (char *end = start.text; (end = strchr(end, '\n'));)
		*end = ' ';
	return start;
}

/* What the default recording was found to record, for the caller to free. */
static char *describe_default(const struct session *session)
{
	char *settings = NULL;

	for (int i = SETTING_FILTER; i >= 0; i--) {
		char *value = i == SETTING_WHEN || i == SETTING_PAIR || i == SETTING_SPLIT ?
			      splits_describe_setting(session->found[i]) : xstrdup(session->found[i]);

		if (!streq(value, unset_value(i)) && i != SETTING_SLOW_NS)
			xappendf(&settings, "%s%s %s", settings ? "; " : "", names[i],
				 excerpt(value).text);
		free(value);
	}
	return settings ?: xstrdup("another program's");
}

void session_note_running(const struct session *session, const char *consequence)
{
	char *settings = describe_default(session);

	note("a recording is already running (%s)%s", settings, consequence);
	free(settings);
}

static void explain_misses(const char *rules)
{
	struct profile *preview = rules_preview(rules);

	if (preview)
		rules_explain_misses(preview);
	profile_free(preview);
}

/* Sets a list of rules. If one matches nothing, it may be an alias that the module does not know. */
static int set_rules(struct control *control, const char *name, const char *rules)
{
	char *resolved = NULL;
	int status = 0;

	if (control_try_set(control, name, rules))
		return 0;
	if (control_found_no_match(control))
		resolved = rules_resolve_aliases(rules);
	if (!resolved || !control_try_set(control, name, resolved))
		status = control_explain_refusal(control, name);
	if (status && control_found_no_match(control))
		explain_misses(resolved ?: rules);
	free(resolved);
	return status;
}

int session_set(struct session *session, enum session_setting setting, const char *value)
{
	bool is_list = setting == SETTING_FILTER || setting == SETTING_UNDER || setting == SETTING_TRACE;
	unsigned int bit = 1U << setting;

	if (!(session->changed & bit) &&
	    streq(value, session->own ? unset_value(setting) : session->found[setting]))
		return 0;
	if (is_list && session->control ? set_rules(session->control, names[setting], value) :
					  control_set(session->control, names[setting], value))
		return EXIT_FAILURE;
	session->changed |= bit;
	return 0;
}

/* Somebody paused a recording to keep its figures, and a reset would lose them. */
static int save_paused(void)
{
	struct profile *profile = live_snapshot(LIVE_DUMP);
	struct output output;
	int status = 0;
	char *path;

	if (!profile || !profile_number(profile, "calls_returned")) {
		status = profile ? 0 : EXIT_FAILURE;
		profile_free(profile);
		return status;
	}
	path = xasprintf("kprof-paused-%llu-%llu.dump", profile->system.realtime_ns / NSEC_PER_SEC,
			 profile->system.generation);
	status = output_open(&output, path, false);
	if (!status) {
		profile_write(profile, output.file);
		status = output_close(&output);
	}
	if (status)
		note("a paused recording has figures, which a new one would clear. Run kprof where it can save them, or discard them with: echo 1 > " LIVE_SYSFS "/reset");
	else
		note("saved the figures of a paused recording to %s", path);
	profile_free(profile);
	free(path);
	return status;
}

/* Whether collectors were running. If so, enable stays 1, so that their counts have no gap. */
static bool was_collecting(const struct session *session)
{
	return was_enabled(session) && *session->found[SETTING_TRACK];
}

static void fill_in_settings(struct session *session)
{
	char **wanted = session->wanted, *end;
	bool narrow = wanted[SETTING_PIDS] || wanted[SETTING_CGROUP] || wanted[SETTING_UNDER] ||
		      wanted[SETTING_WHEN];

	for (char *pid = wanted[SETTING_PIDS]; pid && *pid; pid = end)
		vec_push(&session->watch.pids, strtol(pid, &end, 10));
	if (session->watch.child && !session->all && !wanted[SETTING_PIDS] &&
	    !wanted[SETTING_CGROUP]) {
		wanted[SETTING_PIDS] = xasprintf("%d", session->watch.child);
		narrow = true;
	}
	/* A trace of the whole machine needs the callees, and no call outside the traced ones. */
	if (!wanted[SETTING_FILTER] && !narrow && wanted[SETTING_TRACE]) {
		wanted[SETTING_UNDER] = xstrdup(wanted[SETTING_TRACE]);
		narrow = true;
	}
	if (!wanted[SETTING_FILTER] && narrow)
		wanted[SETTING_FILTER] = xstrdup("*");
	if (!wanted[SETTING_FILTER])
		wanted[SETTING_FILTER] = pairs_rules(&session->pairs);
	if (!session->running && was_collecting(session))
		add_word(&wanted[SETTING_TRACK], session->found[SETTING_TRACK]);
	if (!wanted[SETTING_SLOW_NS])
		wanted[SETTING_SLOW_NS] = xstrdup("0");
	wanted[SETTING_ENABLE] = xstrdup("1");
}

static void unlock_default(struct session *session)
{
	if (!session->opened || session->lock < 0)
		return;
	/* close() alone would leave it locked while a forked command waits for its exec. */
	flock(session->lock, LOCK_UN);
	close(session->lock);
	session->lock = -1;
}

int session_claim(struct session *session)
{
	/* Memory that the default recording is tracking would have a gap, so leave it alone. */
	if (wants_untimed_calls(session) && was_collecting(session) &&
	    track_needs_every_path(session->found[SETTING_TRACK]))
		session->running = true;
	session->running |= session->apart;
	fill_in_settings(session);
	if (!session->wanted[SETTING_FILTER] && !session->wanted[SETTING_TRACK] &&
	    !session->wanted[SETTING_SPLIT]) {
		if (session->running)
			session_note_running(session, ", and kprof leaves it alone");
		else if (control_check_access())
			return EXIT_FAILURE;
		return fail("%ssay what to record: -f RULES, --under FUNC, --track, a process or a command",
			    session->running ? "" : "no recording is running, so ");
	}

	session->control = control_claim(!session->running);
	if (!session->control)
		return EXIT_FAILURE;
	session->own = control_recording(session->control);
	if (session->own)
		unlock_default(session);
	if (session->own && !session->apart) {
		char *settings = describe_default(session);

		note("the default recording is busy (%s), so kprof takes a recording of its own, number %llu",
		     settings, control_recording(session->control));
		free(settings);
	}
	return 0;
}

int session_start(struct session *session)
{
	if (!session->own && had_rules(session) && save_paused())
		return EXIT_FAILURE;

	/*
	 * With enable=0 the module only stores each setting, and hooks once
	 * when enable is set. A new recording starts that way.
	 */
	if (!session->own && !was_collecting(session) && session_set(session, SETTING_ENABLE, "0"))
		return EXIT_FAILURE;
	/* Settings that were left on would keep the timing from changing. */
	if (wants_untimed_calls(session) &&
	    (session_set(session, SETTING_ERRORS, "0") || session_set(session, SETTING_TRACE, "") ||
	     session_set(session, SETTING_FOLLOW, "0")))
		return EXIT_FAILURE;
	/* Setting a pair anew would keep the references of an earlier recording. */
	if (session_set(session, SETTING_PAIR, ""))
		return EXIT_FAILURE;
	/* The module lets track have slab or pages only while timing is all. */
	if (!wants_untimed_calls(session) && session_set(session, SETTING_TIMING, "all"))
		return EXIT_FAILURE;
	for (int i = 0; i < SETTINGS; i++) {
		if (session_set(session, i, session->wanted[i] ?: unset_value(i)))
			return EXIT_FAILURE;
	}
	return 0;
}

int session_reset(struct session *session)
{
	return control_set(session->control, "reset", "1");
}

struct profile *session_snapshot(struct session *session)
{
	return control_snapshot(session->control);
}

int session_wait(struct session *session, struct budget *budget)
{
	struct watch *watch = &session->watch;
	u64 end_ns, left_ns;

	/* Ctrl-C may have come while the hooks were attaching. */
	if (!watch_sleep(watch, 0) && watch->interrupted)
		return fail("interrupted before the recording began");
	if (!watch->child && !session->duration_ns)
		note("recording until Ctrl-C%s", watch->pids.count ? ", or the processes end" : "");
	if (watch_release(watch))
		return EXIT_FAILURE;

	end_ns = sat_add(monotonic_ns(), session->duration_ns ?: U64_MAX);
	do {
		u64 due_ns = budget ? budget_poll(budget) : U64_MAX;

		left_ns = sat_sub(end_ns, monotonic_ns());
		if (!watch_sleep(watch, min_u64(left_ns, due_ns)))
			break;
	} while (monotonic_ns() < end_ns);
	return 0;
}

static int put_back(struct session *session, enum session_setting setting)
{
	const char *value = session->found[setting];

	if (!(session->changed & 1U << setting) ||
	    !control_set(session->control, names[setting], value))
		return 0;
	/* The old pid or cgroup may be gone. Clear the setting, so that ours does not stay. */
	if (setting != SETTING_ENABLE)
		control_set(session->control, names[setting], unset_value(setting));
	return fail("could not restore %s, which was \"%s\"", names[setting], excerpt(value).text);
}

static int restore_default(struct session *session)
{
	/* Any timing but all is refused until our track is gone. */
	bool timing_last = session->found[SETTING_TIMING] &&
			   !streq(session->found[SETTING_TIMING], "all");
	int status = 0;

	if (session->changed & 1U << SETTING_ENABLE)
		status = control_set(session->control, "enable", "0");
	/* And errors=1 is refused until our timing is gone. */
	if (!timing_last && session->changed & 1U << SETTING_TIMING)
		status |= control_set(session->control, "timing", "all");
	for (int i = SETTING_FILTER; i >= 0; i--) {
		if (i != SETTING_TIMING || !timing_last)
			status |= put_back(session, i);
	}
	if (timing_last)
		status |= put_back(session, SETTING_TIMING);
	status |= put_back(session, SETTING_ENABLE);

	/* After a failure keep the loan, so that the module restores what it can at the close. */
	if (!status && session->control)
		status = control_return(session->control);
	return status;
}

int session_restore(struct session *session)
{
	int status = session->own ? 0 : restore_default(session);

	control_close(session->control);
	session->control = NULL;
	session->changed = 0;
	return status;
}

int session_close(struct session *session)
{
	int status = session_restore(session);
	struct expression *expression;

	vec_for_each(expression, &session->expressions)
		expression_free(expression);
	free(session->expressions.at);
	pairs_free(&session->pairs);
	unlock_default(session);
	watch_end(&session->watch);
	user_free(session->user);
	for (int i = 0; i < SETTINGS; i++) {
		free(session->wanted[i]);
		free(session->found[i]);
	}
	return status;
}
