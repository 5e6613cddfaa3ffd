// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/output.h"

static VEC(struct stat) inputs;

/* The temporary file of the open output, and the process that made it. A forked child did not. */
static const char *_Atomic pending;
static pid_t pending_owner;

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

int output_protect(const char *path)
{
	bool is_stdin = streq(path, "-");
	struct stat input, out;

	if ((is_stdin ? fstat(STDIN_FILENO, &input) : stat(path, &input)) ||
	    !S_ISREG(input.st_mode))
		return 0;
	if (!fstat(STDOUT_FILENO, &out) && is_same_file(&input, &out))
		return fail("%s is an input, and the output is redirected to it as well. Choose another name for the output",
			    is_stdin ? "stdin" : path);
	vec_push(&inputs, input);
	return 0;
}

static bool is_input(const char *path)
{
	struct stat status, input;

	if (stat(path, &status))
		return false;
	vec_for_each(input, &inputs) {
		if (is_same_file(&input, &status))
			return true;
	}
	return false;
}

static void remove_pending(void)
{
	if (pending && getpid() == pending_owner)
		unlink(pending);
}

/* SA_RESETHAND has restored the signal's default action, which ends kprof on return. */
static void on_signal(int number)
{
	remove_pending();
	raise(number);
}

static void watch_for_the_end(void)
{
	static const int fatal[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU,
		SIGXFSZ, SIGABRT,
	};
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESETHAND }, old;

	if (pending_owner)
		return;
	pending_owner = getpid();
	atexit(remove_pending);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
	}
}

static void forget_temporary(struct output *output)
{
	if (pending == output->temporary)
		pending = NULL;
	free(output->temporary);
	output->temporary = NULL;
}

static ssize_t gzip_write(void *gzip, const char *data, size_t size)
{
	return gzfwrite(data, 1, size, gzip);
}

static int gzip_close(void *gzip)
{
	return gzclose(gzip) == Z_OK ? 0 : EOF;
}

static FILE *open_stream(int fd, bool compress)
{
	cookie_io_functions_t functions = { .write = gzip_write, .close = gzip_close };
	gzFile gzip;

	if (!compress)
		return fdopen(fd, "w");
	gzip = gzdopen(fd, "wb");
	return gzip ? fopencookie(gzip, "w", functions) : NULL;
}

/*
 * Creates @output->temporary beside @output->path, with the mode of @old or
 * else the default.
 */
static int open_temporary(struct output *output, const struct stat *old)
{
	mode_t mask = umask(0);
	sigset_t all, unblocked;
	int fd;

	umask(mask);
	watch_for_the_end();
	output->temporary = xasprintf("%s.XXXXXX", output->path);
	/* No signal may come between the file's creation and the store to pending. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &unblocked);
	fd = mkostemp(output->temporary, O_CLOEXEC);
	if (fd >= 0) {
		pending = output->temporary;
		fchmod(fd, old ? old->st_mode & 0777 : 0666 & ~mask);
	} else {
		forget_temporary(output);
	}
	sigprocmask(SIG_SETMASK, &unblocked, NULL);
	return fd;
}

int output_open(struct output *output, const char *path, bool may_gzip)
{
	const char *suffix;
	struct stat old;
	bool exists;
	int fd;

	*output = (struct output){};
	if (!path || streq(path, "-")) {
		output->file = stdout;
		return 0;
	}
	if (is_input(path))
		return fail("%s is an input, so kprof does not overwrite it. Choose another name for the output",
			    path);

	output->path = xstrdup(path);
	exists = !lstat(path, &old);
	/* A rename would replace a device, a pipe or a link, not write to it. */
	if (exists && !S_ISREG(old.st_mode))
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	else
		fd = open_temporary(output, exists ? &old : NULL);

	suffix = strrchr(path, '.');
	output->file = fd < 0 ? NULL : open_stream(fd, may_gzip && suffix && streq(suffix, ".gz"));
	if (output->file)
		return 0;
	fail("cannot write %s: %s", path, strerror(errno));
	output_discard(output);
	return EXIT_FAILURE;
}

void output_discard(struct output *output)
{
	if (output->path && output->file)
		fclose(output->file);
	if (output->temporary)
		unlink(output->temporary);
	forget_temporary(output);
	free(output->path);
	*output = (struct output){};
}

int output_close(struct output *output)
{
	bool failed = fflush(output->file) || ferror(output->file);
	int error = errno, status = 0;

	if (output->path) {
		if (fclose(output->file) && !failed) {
			failed = true;
			error = errno;
		}
		output->file = NULL;
	}
	if (!failed && output->temporary) {
		failed = rename(output->temporary, output->path);
		error = errno;
	}
	if (failed) {
		status = fail("cannot write %s: %s", output->path ?: "the output", strerror(error));
		clearerr(stdout);
	} else {
		forget_temporary(output);
	}
	output_discard(output);
	return status;
}
