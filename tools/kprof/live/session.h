/* SPDX-License-Identifier: GPL-2.0 */
/* A session is one command's use of the module: change its settings, wait, and restore them. */
#ifndef KPROF_SESSION_H
#define KPROF_SESSION_H

#include "lib/options.h"
#include "live/watch.h"

/* In the order of writing, so that the task filter is in place before anything is hooked. */
enum session_setting {
	SETTING_PIDS,
	SETTING_CGROUP,
	SETTING_SLOW_NS,
	SETTING_TRACK,
	SETTING_UNDER,
	SETTING_FILTER,
	SETTING_ENABLE,
	SETTINGS
};

/*
 * struct session - one use of the module; start it zeroed
 * @wanted: the settings that the user gave, or NULL; the session frees them
 * @command: to run and to profile, or NULL
 * @all: profile the whole machine, even with a command
 * @duration_ns: 0 for no limit
 * @module: the file to load the module from, or NULL
 * @running: session_open() found somebody's recording under way
 * @found: the settings as they were
 * @changed: a bit for each setting that needs restoring
 * @lock: keeps a second kprof from changing the settings; negative if not held
 */
struct session {
	char *wanted[SETTINGS];
	char **command;
	bool all;
	u64 duration_ns;
	const char *module;

	bool running, opened;
	char *found[SETTINGS];
	unsigned int changed;
	int lock;
	struct watch watch;
};

enum { OPTION_UNDER = OPTION_FIRST_SESSION, OPTION_CGROUP, OPTION_MODULE, OPTION_TRACK };

#define SESSION_LETTERS "p:d:"
#define SESSION_WORDS							\
	{ "under", required_argument, NULL, OPTION_UNDER },		\
	{ "pid", required_argument, NULL, 'p' },			\
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },		\
	{ "duration", required_argument, NULL, 'd' },			\
	{ "module", required_argument, NULL, OPTION_MODULE }
#define SESSION_HELP							\
	"      --under FUNC     record only inside these functions\n"	\
	"  -p, --pid PID,...    only these processes, with their threads and new children\n" \
	"      --cgroup PATH    only this cgroup and those below it\n"	\
	"  -d, --duration TIME  stop after this long; a bare number is seconds\n" \
	"      --module FILE    if the module is not loaded, load this prof_metrics.ko\n"

/* Handles an option of SESSION_WORDS, 'f', 'a' or OPTION_TRACK. Returns false for any other. */
bool session_option(struct session *session, int option);
/* Whether the user asked for any setting. */
bool session_has_settings(const struct session *session);

/* Loads the module if need be, and sees whether a recording is running. */
int session_open(struct session *session);
/* Says that a recording is running, of what, and then @consequence. */
void session_note_running(const struct session *session, const char *consequence);

/*
 * Applies the settings wanted, and clears the others. Fails if a recording is
 * running. Fork the command first; session_reset() then starts the figures.
 */
int session_start(struct session *session);
int session_reset(void);
/* Changes one setting until session_close(). */
int session_set(struct session *session, enum session_setting setting, const char *value);

struct budget;
/* Releases the command and waits for the end. @budget may be NULL. */
int session_wait(struct session *session, struct budget *budget);

/* Restores the settings. It is harmless to do so twice. */
int session_restore(struct session *session);
/* Restores the settings, stops the command and frees all. */
int session_close(struct session *session);

#endif
