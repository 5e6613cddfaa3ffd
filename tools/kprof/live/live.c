// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "live/aliases.h"
#include "live/live.h"
#include "live/types.h"

bool live_is_loaded(void)
{
	return !access(LIVE_SYSFS, F_OK);
}

static int explain(const char *path, int error, bool writing)
{
	if (error == ENOENT && !live_is_loaded())
		return fail("the module prof_metrics is not loaded. Run kprof record or modprobe prof_metrics as root, or name a saved dump");
	/* Every version has LIVE_DUMP, so its presence rules out a wrong namespace. */
	if (error == ENOENT && starts_with(path, "/proc/") && !access(LIVE_DUMP, F_OK))
		return fail("the loaded module prof_metrics is too old for this kprof: it has no %s. Unload it with rmmod prof_metrics, and load the one that came with kprof",
			    path);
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

int live_open(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		explain(path, errno, flags != O_RDONLY);
	return fd;
}

static int open_setting(const char *name, int flags)
{
	char *path = xasprintf(LIVE_SYSFS "/%s", name);
	int fd = live_open(path, flags);

	free(path);
	return fd;
}

struct profile *live_read(int fd, const char *source)
{
	struct profile *profile = profile_read(fd, source);

	if (profile) {
		types_name_values(profile);
		aliases_add_resolved(profile);
	}
	return profile;
}

struct profile *live_snapshot(const char *path)
{
	int fd = live_open(path, O_RDONLY);

	return fd < 0 ? NULL : live_read(fd, path);
}

char *live_read_all(int fd)
{
	size_t length = 0, room = 8192;
	char *text = xzalloc(room);
	ssize_t got;

	while ((got = read(fd, text + length, room - length - 1)) > 0) {
		length += got;
		if (length > room / 2) {
			room *= 2;
			text = xrealloc(text, room, 1);
		}
	}
	if (got < 0) {
		free(text);
		return NULL;
	}
	text[length - (length && text[length - 1] == '\n')] = '\0';
	return text;
}

char *live_get(const char *name)
{
	int fd = open_setting(name, O_RDONLY);
	char *text;

	if (fd < 0)
		return NULL;
	text = live_read_all(fd);
	if (!text)
		fail("cannot read " LIVE_SYSFS "/%s: %s", name, strerror(errno));
	close(fd);
	return text;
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
