// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "live/live.h"

bool live_is_loaded(void)
{
	return !access(LIVE_SYSFS, F_OK);
}

static int explain(const char *path, int error, bool writing)
{
	if (error == ENOENT && !live_is_loaded())
		return fail("the module prof_metrics is not loaded. Run kprof record or modprobe prof_metrics as root, or name a saved dump");
	if (error == ENOENT && starts_with(path, "/proc/"))
		return fail("there is no %s here: it exists only in the initial network namespace. Try nsenter -t 1 -n kprof ...",
			    path);
	if ((error == EACCES || error == EPERM) && writing)
		return fail("cannot write %s: only root may change the settings. Use sudo", path);
	if (error == EACCES || error == EPERM)
		return fail("cannot read %s: that takes root, or the group that the module's parameter gid names. Use sudo",
			    path);
	if (error == EROFS)
		return fail("cannot write %s: /sys is read-only here. Run kprof outside the container",
			    path);
	if ((error == ENOMEM || error == ENOBUFS || error == EFBIG) && starts_with(path, "/proc/"))
		return fail("no memory for a snapshot of %s: close other readers, or raise the module's parameter max_snapshot_mb",
			    path);
	return fail("cannot open %s: %s", path, strerror(error));
}

static int open_setting(const char *name, int flags)
{
	char *path = xasprintf(LIVE_SYSFS "/%s", name);
	int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		explain(path, errno, flags & O_WRONLY);
	free(path);
	return fd;
}

struct profile *live_snapshot(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return profile_read(fd, path);
	explain(path, errno, false);
	return NULL;
}

char *live_get(const char *name)
{
	int fd = open_setting(name, O_RDONLY);
	size_t length = 0, room = 8192;
	char *text;
	ssize_t got;

	if (fd < 0)
		return NULL;
	text = xzalloc(room);
	while ((got = read(fd, text + length, room - length - 1)) > 0) {
		length += got;
		if (length > room / 2) {
			room *= 2;
			text = xrealloc(text, room, 1);
		}
	}
	if (got < 0) {
		fail("cannot read " LIVE_SYSFS "/%s: %s", name, strerror(errno));
		free(text);
		text = NULL;
	} else {
		text[length - (length && text[length - 1] == '\n')] = '\0';
	}
	close(fd);
	return text;
}

static int explain_refusal(const char *name, int error)
{
	char *cause = live_get("error");

	fail("cannot set %s: %s", name, cause && *cause ? cause : strerror(error));
	free(cause);
	return EXIT_FAILURE;
}

static int write_setting(const char *name, const char *value, int flags)
{
	int fd = open_setting(name, O_WRONLY | flags), error = 0;
	char *text, *next;

	if (fd < 0)
		return EXIT_FAILURE;
	/*
	 * sysfs splits a write into pages. The newline tells the module that
	 * the last word is whole.
	 */
	text = xasprintf("%s\n", value);
	next = text;
	for (size_t left = strlen(text); left && !error;) {
		ssize_t written = write(fd, next, left);

		if (written <= 0) {
			error = written ? errno : EIO;
		} else {
			next += written;
			left -= written;
		}
	}
	close(fd);
	free(text);
	return error ? explain_refusal(name, error) : 0;
}

int live_set(const char *name, const char *value)
{
	return write_setting(name, value, 0);
}

int live_append(const char *name, const char *value)
{
	return write_setting(name, value, O_APPEND);
}

int live_check_access(void)
{
	int fd = open_setting("filter", O_WRONLY);

	if (fd < 0)
		return EXIT_FAILURE;
	close(fd);
	return 0;
}

int live_lock(const char *name, bool wait)
{
	int fd = open_setting(name, O_WRONLY), error;

	if (fd < 0 || !flock(fd, LOCK_EX | (wait ? 0 : LOCK_NB)))
		return fd;
	error = errno;
	close(fd);
	if (error == EWOULDBLOCK)
		return LIVE_LOCK_TAKEN;
	fail("cannot lock " LIVE_SYSFS "/%s: %s", name, strerror(error));
	return -1;
}
