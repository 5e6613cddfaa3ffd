// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/watch.h"

#define PIDS_INTERVAL_NS (200 * NSEC_PER_MSEC)
#define GRACE_NS (2 * NSEC_PER_SEC)

void watch_init(struct watch *watch)
{
	static const int stops[] = { SIGINT, SIGTERM, SIGQUIT, SIGPIPE, SIGCHLD };
	struct sigaction hangup;
	sigset_t blocked;

	*watch = (struct watch){ .channel = -1, .begun = true };
	sigemptyset(&watch->signals);
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++)
		sigaddset(&watch->signals, stops[i]);
	/* Under nohup, a recording outlives its terminal. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(&watch->signals, SIGHUP);
	signal(SIGCHLD, SIG_DFL);

	/* With SIGXFSZ blocked, RLIMIT_FSIZE fails a write instead of killing kprof. */
	blocked = watch->signals;
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, &watch->old_mask);
}

static _Noreturn void run_child(struct watch *watch, int channel, char **command)
{
	char byte = 0;
	int error;

	sigprocmask(SIG_SETMASK, &watch->old_mask, NULL);
	if (watch->user && user_become(watch->user))
		_exit(EXIT_FAILURE);
	if (write(channel, &byte, 1) != 1 || read(channel, &byte, 1) != 1)
		_exit(EXIT_FAILURE);
	execvp(command[0], command);
	error = errno;
	_exit(write(channel, &error, sizeof(error)) < 0 ? 126 : 127);
}

int watch_fork(struct watch *watch, char **command, bool stdout_to_stderr)
{
	int ends[2], error;
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail("cannot start the command: %s", strerror(errno));
	watch->name = command[0];
	watch->child = fork();
	error = errno;
	if (!watch->child) {
		close(ends[0]);
		if (stdout_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		run_child(watch, ends[1], command);
	}
	close(ends[1]);
	watch->channel = ends[0];
	if (watch->child < 0) {
		watch->child = 0;
		return fail("cannot start the command: %s", strerror(error));
	}
	/* Wait until it is ready, so that little of its preparation is recorded. */
	return read(watch->channel, &byte, 1) == 1 ? 0 : fail("the command's process died");
}

int watch_release(struct watch *watch)
{
	int error;

	if (!watch->child)
		return 0;
	if (send(watch->channel, "", 1, MSG_NOSIGNAL) != 1)
		return fail("the command's process died");
	/*
	 * A successful exec closes the socket, which is SOCK_CLOEXEC. A failed
	 * one sends errno.
	 */
	if (read(watch->channel, &error, sizeof(error)) != sizeof(error))
		return 0;
	return fail("cannot run %s: %s", watch->name, strerror(error));
}

void watch_again(struct watch *watch)
{
	close(watch->channel);
	watch->channel = -1;
	watch->finished = watch->interrupted;
}

/* A zombie counts as ended, unless other threads of its process still run. */
static bool is_alive(pid_t pid)
{
	char *path = xasprintf("/proc/%d/status", pid);
	FILE *file = fopen(path, "re");
	bool zombie = false;
	char line[256];
	int threads = 0;

	free(path);
	if (!file)
		return !kill(pid, 0) || errno != ESRCH;
	while (fgets(line, sizeof(line), file) && sscanf(line, "Threads: %d", &threads) != 1)
		zombie |= starts_with(line, "State:\tZ");
	fclose(file);
	return !zombie || threads > 1;
}

static void check_processes(struct watch *watch)
{
	bool alive = false;
	pid_t pid;

	if (watch->child) {
		if (waitpid(watch->child, &watch->status, WNOHANG) == watch->child) {
			watch->child = 0;
			watch->finished = true;
		}
		return;
	}
	vec_for_each(pid, &watch->pids)
		alive = alive || is_alive(pid);
	watch->finished |= watch->pids.count && !alive;
}

u64 watch_poll(struct watch *watch)
{
	check_processes(watch);
	return watch->pids.count ? PIDS_INTERVAL_NS : U64_MAX;
}

bool watch_sleep(struct watch *watch, u64 ns)
{
	u64 end_ns = sat_add(monotonic_ns(), ns);

	while (!watch->finished) {
		u64 step_ns = min_u64(ns, watch->pids.count ? PIDS_INTERVAL_NS : 3600 * NSEC_PER_SEC);
		struct timespec step = { step_ns / NSEC_PER_SEC, step_ns % NSEC_PER_SEC };
		int number = sigtimedwait(&watch->signals, NULL, &step);

		if (number > 0 && number != SIGCHLD) {
			watch->interrupted = true;
			watch->finished = true;
		}
		check_processes(watch);
		ns = sat_sub(end_ns, monotonic_ns());
		if (!ns)
			break;
	}
	return !watch->finished;
}

int watch_check_command(const struct watch *watch)
{
	if (!watch->status || watch->interrupted)
		return 0;
	if (WIFSIGNALED(watch->status))
		return fail("%s was killed: %s", watch->name, strsignal(WTERMSIG(watch->status)));
	return fail("%s exited with status %d", watch->name, WEXITSTATUS(watch->status));
}

void watch_end(struct watch *watch)
{
	sigset_t pending = watch->signals;

	if (!watch->begun)
		return;
	if (watch->channel >= 0)
		close(watch->channel);
	if (watch->child) {
		kill(watch->child, SIGTERM);
		watch->finished = false;
		watch_sleep(watch, GRACE_NS);
		watch->status = 0;
	}
	if (watch->child)
		note("%s, pid %d, was asked to stop and is still running", watch->name,
		     watch->child);

	/*
	 * Discard pending signals: kprof is stopping anyway, and unblocking
	 * them would kill it.
	 */
	sigaddset(&pending, SIGXFSZ);
	while (sigtimedwait(&pending, NULL, &(struct timespec){}) > 0)
		continue;
	sigprocmask(SIG_SETMASK, &watch->old_mask, NULL);
	free(watch->pids.at);
}
