/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session is one command's use of the module. It follows the default recording
 * as it is, or borrows it and restores its settings afterwards, or, if that one
 * is busy, makes a recording of its own.
 */
#ifndef KPROF_SESSION_H
#define KPROF_SESSION_H

#include "lib/options.h"
#include "live/control.h"
#include "live/pairs.h"
#include "live/watch.h"

/* In the order of writing, so that the task filter is in place before anything is hooked. */
enum session_setting {
	SETTING_PIDS,
	SETTING_CGROUP,
	SETTING_SLOW_NS,
	SETTING_TRACK,
	SETTING_TIMING,
	SETTING_ERRORS,
	SETTING_FOLLOW,
	SETTING_TRACE,
	SETTING_WHEN,
	SETTING_PAIR,
	SETTING_SPLIT,
	SETTING_UNDER,
	SETTING_FILTER,
	SETTING_ENABLE,
	SETTINGS
};

/*
 * struct session - one use of the module; start it zeroed
 * @wanted: the settings that the user gave, or NULL; the session frees them
 * @expressions: those of --split and --when, until session_open() adds them to @wanted
 * @pairs: those of --pair, likewise
 * @command: to run and to profile, or NULL
 * @user: whom to run @command as, or NULL; the session frees it
 * @all: profile the whole machine, even with a command
 * @apart: take a recording of its own, even if the default one is free
 * @duration_ns: 0 for no limit
 * @module: the file to load the module from, or NULL
 * @running: session_open() found the default recording busy
 * @control: the recording that session_claim() got; NULL while following the default one
 * @own: that recording is not the default one. Stays set after session_restore()
 * @found: the default recording's settings as they were
 * @changed: a bit for each setting that needs restoring
 * @lock: flock() on the default recording's filter, by which every version of
 *	kprof tells the others that it uses that recording; negative if not held
 */
struct session {
	char *wanted[SETTINGS];

	VEC(struct expression *) expressions;
	struct pairs pairs;
	char **command;
	struct user *user;
	bool all, apart;
	u64 duration_ns;
	const char *module;

	bool running, opened, own;
	struct control *control;
	char *found[SETTINGS];
	unsigned int changed;
	int lock;
	struct watch watch;
};

enum {
	OPTION_UNDER = OPTION_FIRST_SESSION, OPTION_CGROUP, OPTION_MODULE, OPTION_TRACK, OPTION_USER,
	OPTION_TIMING, OPTION_ERRORS, OPTION_SPLIT, OPTION_WHEN, OPTION_PAIR, OPTION_TRACE,
	OPTION_FOLLOW,
};

#define SESSION_LETTERS "p:d:"
#define SESSION_WORDS							\
	{ "under", required_argument, NULL, OPTION_UNDER },		\
	{ "pid", required_argument, NULL, 'p' },			\
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },		\
	{ "follow", no_argument, NULL, OPTION_FOLLOW },			\
	{ "duration", required_argument, NULL, 'd' },			\
	{ "timing", required_argument, NULL, OPTION_TIMING },		\
	{ "module", required_argument, NULL, OPTION_MODULE }
#define SESSION_HELP							\
	"      --under FUNC     record only inside these functions\n"	\
	"  -p, --pid PID,...    only these processes, with their threads and new children\n" \
	"      --cgroup PATH    only this cgroup and those below it\n"	\
	"      --follow         also the work that is deferred from there: work items,\n" \
	"                       timers, softirqs, RCU callbacks and the like\n" \
	"  -d, --duration TIME  stop after this long; a bare number is seconds\n" \
	"      --timing MODE    all (default) times every call; rotate counts all and times\n" \
	"                       a few, which is cheaper and truer; off only counts\n" \
	"      --module FILE    if the module is not loaded, load this prof_metrics.ko\n"

/* For the subcommands that can run a command. */
#define SESSION_USER_WORD { "user", required_argument, NULL, OPTION_USER }
#define SESSION_USER_HELP "      --user NAME      run COMMAND as this user, and not as root\n"

/* Handles an option of SESSION_WORDS, 'f', 'a' or one of those above. Returns false for any other. */
bool session_option(struct session *session, int option);
/* Whether the user asked for any setting. */
bool session_has_settings(const struct session *session);

/* Whether the user gave --timing @mode. */
bool session_wants_timing(const struct session *session, const char *mode);

/* Whether the loaded module, and the timing that the user gave, allow traces. */
bool session_can_trace(const struct session *session);
/* Says that the loaded module lacks @option, and returns EXIT_FAILURE. */
int session_refuse_old_module(const char *option);

/* Loads the module if need be, resolves the expressions, and sees whether the default recording is busy. */
int session_open(struct session *session);
/* After session_open(): whether kprof has the right to change settings. */
bool session_may_record(const struct session *session);
/* Says that a recording is running, of what, and then @consequence. */
void session_note_running(const struct session *session, const char *consequence);

/*
 * Borrows the default recording, or makes another if that is busy. Fork the
 * command first, so that it never holds the recording open.
 */
int session_claim(struct session *session);
/* Applies the settings wanted, and clears the others. session_reset() then starts the figures. */
int session_start(struct session *session);
int session_reset(struct session *session);
/* Takes a snapshot of the recording in use. Also works on a session that was never opened. */
struct profile *session_snapshot(struct session *session);
/* Changes one setting until session_close(). */
int session_set(struct session *session, enum session_setting setting, const char *value);

struct budget;
/* Releases the command and waits for the end. @budget may be NULL. */
int session_wait(struct session *session, struct budget *budget);

/* Restores the settings, or ends the session's own recording. It is harmless to do so twice. */
int session_restore(struct session *session);
/* Restores the settings, stops the command and frees all. */
int session_close(struct session *session);

#endif
