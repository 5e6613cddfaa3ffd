/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting for a command, for processes, for a time or for Ctrl-C. */
#ifndef KPROF_WATCH_H
#define KPROF_WATCH_H

#include <signal.h>

#include "live/user.h"

/*
 * struct watch - what ends a recording
 * @child: the command's pid, or 0 if there is none or it has ended
 * @status: how it ended, as waitpid() tells it
 * @pids: processes whose end, all together, ends the wait
 * @interrupted: a signal has asked kprof to stop
 * @finished: @interrupted, or the command or all of @pids have ended
 * @user: whom watch_fork() runs the command as, or NULL; set it after watch_init()
 * @channel: a socket to the forked child, which waits on it before exec
 */
struct watch {
	pid_t child;
	int status;
	VEC(pid_t) pids;
	bool interrupted, finished;
	const struct user *user;

	const char *name;
	sigset_t signals, old_mask;
	int channel;
	bool begun;
};

/*
 * Until watch_end(), signals that would end kprof only end watch_sleep(), so
 * that it always gets to restore the module's settings.
 */
void watch_init(struct watch *watch);
/* Stops the command if it still runs. Harmless on a zeroed @watch. */
void watch_end(struct watch *watch);

/* Forks the process of a command, which waits until watch_release(). */
int watch_fork(struct watch *watch, char **command, bool stdout_to_stderr);
/* Lets it run. Fails if it cannot be executed. */
int watch_release(struct watch *watch);

/* After the command has ended, lets watch_sleep() sleep again, and watch_fork() start another. */
void watch_again(struct watch *watch);

/* Sleeps for @ns at most, and returns whether the wait should go on. */
bool watch_sleep(struct watch *watch, u64 ns);
/*
 * For a caller that waits in its own way: sets @watch->finished if the processes
 * have ended, and takes no signal. Returns the nanoseconds until it is due again.
 */
u64 watch_poll(struct watch *watch);

/* Fails, and says so, if the command failed of its own accord. */
int watch_check_command(const struct watch *watch);

#endif
