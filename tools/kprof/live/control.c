// SPDX-License-Identifier: GPL-2.0
/*
 * Each write() is one command, and the reads that follow give its reply. That
 * is a dump, or one line in the dump's syntax:
 *
 *	ok recording=N message=TEXT
 *	refused code=CODE message=TEXT
 *
 * kprof acts on the code alone. The message is only shown.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/escape.h"
#include "live/control.h"
#include "live/live.h"

/*
 * struct control - an open LIVE_CONTROL
 * @recording: see control_recording()
 * @reply: the text of the last one-line reply, cut up into its fields
 * @code: that reply's code, or ""; points into @reply
 * @cause: why the last command failed: the reply's message, or else errno's
 */
struct control {
	int fd;
	u64 recording;
	char *reply;
	const char *code, *cause;
};

static struct control *control_open(void)
{
	int fd = live_open(LIVE_CONTROL, O_RDWR);
	struct control *control;

	if (fd < 0)
		return NULL;
	control = xzalloc(sizeof(*control));
	control->fd = fd;
	control->code = "";
	return control;
}

void control_close(struct control *control)
{
	if (!control)
		return;
	close(control->fd);
	free(control->reply);
	free(control);
}

static void read_reply(struct control *control)
{
	char *rest, *word;

	free(control->reply);
	control->reply = live_read_all(control->fd);
	rest = control->reply;
	while ((word = strsep(&rest, "\n "))) {
		char *value = strchr(word, '=');

		if (!value)
			continue;
		*value++ = '\0';
		if (streq(word, "recording"))
			control->recording = strtoull(value, NULL, 10);
		else if (streq(word, "code"))
			control->code = value;
		else if (streq(word, "message") && unescape(value))
			control->cause = value;
	}
}

/*
 * Returns whether the module accepted @command. If so, the reply is left to be
 * read. If not, @control has the code and the cause.
 */
static bool send_command(struct control *control, const char *command)
{
	control->code = "";
	if (write(control->fd, command, strlen(command)) >= 0)
		return true;
	/* procfs answers EIO on a file that has been removed, and gives no reply. */
	control->cause = errno == EIO ? "the module was unloaded, which ended the recording" :
					strerror(errno);
	read_reply(control);
	return false;
}

struct control *control_claim(bool try_default)
{
	struct control *control = control_open();

	if (!control)
		return NULL;
	if (try_default && send_command(control, "borrow"))
		return control;

	if (try_default && !streq(control->code, "busy")) {
		fail("cannot use the default recording: %s", control->cause);
	} else if (send_command(control, "create")) {
		read_reply(control);
		if (control->recording)
			return control;
		fail(LIVE_CONTROL " made a recording, but did not give its number");
	} else {
		fail("the default recording is busy, and kprof cannot make another: %s",
		     control->cause);
		if (control_found_too_many(control))
			note("kprof status shows who records what");
	}
	control_close(control);
	return NULL;
}

u64 control_recording(const struct control *control)
{
	return control ? control->recording : 0;
}

int control_return(struct control *control)
{
	if (send_command(control, "return"))
		return 0;
	return fail("cannot return the default recording: %s", control->cause);
}

static bool send_change(struct control *control, const char *verb, const char *name,
			const char *value)
{
	char *command = xasprintf("%s %s %s", verb, name, value);
	bool done = send_command(control, command);

	free(command);
	return done;
}

bool control_try_set(struct control *control, const char *name, const char *value)
{
	return send_change(control, "set", name, value);
}

int control_explain_refusal(const struct control *control, const char *name)
{
	return fail("cannot set %s: %s", name, control->cause);
}

static int change(struct control *bound, const char *verb, const char *name, const char *value)
{
	/* With no claim, open the file anew each time: the module may have been reloaded. */
	struct control *control = bound ?: control_open();
	int status = 0;

	if (!control)
		return EXIT_FAILURE;
	if (!send_change(control, verb, name, value))
		status = control_explain_refusal(control, name);
	if (!bound)
		control_close(control);
	return status;
}

int control_set(struct control *control, const char *name, const char *value)
{
	return change(control, "set", name, value);
}

int control_append(struct control *control, const char *name, const char *value)
{
	return change(control, "append", name, value);
}

bool control_found_no_match(const struct control *control)
{
	return control && streq(control->code, "no_match");
}

bool control_found_too_many(const struct control *control)
{
	return control && streq(control->code, "too_many");
}

int control_barrier(struct control *control)
{
	if (send_command(control, "barrier"))
		return 0;
	if (streq(control->code, "invalid"))
		return fail("the loaded module prof_metrics is too old for this. Unload it with rmmod prof_metrics, and load the one that came with kprof");
	return fail("cannot wait for RCU: %s", control->cause);
}

struct profile *control_snapshot(struct control *control)
{
	int fd;

	if (!control)
		return live_snapshot(LIVE_DUMP);
	if (!send_command(control, "dump")) {
		fail("cannot take a snapshot: %s", control->cause);
		return NULL;
	}
	/* profile_read() closes its descriptor, and ours keeps the recording alive. */
	fd = fcntl(control->fd, F_DUPFD_CLOEXEC, 0);
	if (fd >= 0)
		return live_read(fd, control->recording ? "kprof's recording" : LIVE_DUMP);
	fail("cannot take a snapshot: %s", strerror(errno));
	return NULL;
}

int control_check_access(void)
{
	struct control *control = control_open();
	int status = control ? 0 : EXIT_FAILURE;

	control_close(control);
	return status;
}
