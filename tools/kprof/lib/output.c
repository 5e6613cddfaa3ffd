// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/output.h"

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
	int fd;

	umask(mask);
	output->temporary = xasprintf("%s.XXXXXX", output->path);
	fd = mkostemp(output->temporary, O_CLOEXEC);
	if (fd >= 0) {
		fchmod(fd, old ? old->st_mode & 0777 : 0666 & ~mask);
	} else {
		free(output->temporary);
		output->temporary = NULL;
	}
	return fd;
}

int output_open(struct output *output, const char *path, bool may_gzip)
{
	const char *suffix;
	struct stat old;
	bool exists;
	int fd;

	*output = (struct output){ .file = stdout };
	if (!path || streq(path, "-"))
		return 0;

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
	free(output->temporary);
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
		free(output->temporary);
		output->temporary = NULL;
	}
	output_discard(output);
	return status;
}
