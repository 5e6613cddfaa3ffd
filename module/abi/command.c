// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "client/collect/track.h"
#include "engine/work.h"
#include "instance/edit.h"
#include "instance/lifetime.h"
#include "lib/line.h"
#include "lib/memory.h"
#include "borrow.h"
#include "command.h"
#include "settings.h"
#include "views.h"

/* A whole list of rules, and the words before it. */
#define MAX_COMMAND_BYTES (KP_RULES_MAX_BYTES + 64)

/**
 * struct channel - One open file.
 * @lock: Guards the rest against threads that share the file.
 * @instance: What its commands address. If that is not the default one, it owns it.
 * @loan: Set while it has borrowed the default instance.
 * @snapshots: The quota that snapshots are charged to.
 * @reply: The reply to the last command, or NULL.
 * @position: How much of that has been read.
 * @ending: Runs end_channel().
 */
struct channel {
	struct mutex lock;
	struct kp_instance *instance;
	struct kp_loan *loan;
	struct kp_quota *snapshots;
	struct kp_buffer *reply;
	loff_t position;
	struct work_struct ending;
};

/**
 * struct command - A command, taken apart.
 * @verb: Its first word.
 * @name: Its second, or "".
 * @value: The rest, which may hold anything.
 * @length: Bytes in @value.
 */
struct command {
	const char *verb;
	const char *name;
	const char *value;
	size_t length;
};

/* A refusal must get through when open snapshots have used up their quota. */
static struct kp_quota replies = { .limit = LONG_MAX };

static bool owns_instance(const struct channel *channel)
{
	return channel->instance != kp_default_instance();
}

static int check_unbound(const struct channel *channel, struct kp_error *err)
{
	if (owns_instance(channel) || channel->loan)
		return kp_fail(err, -EINVAL, "this file has a recording already");
	return 0;
}

static int do_create(struct channel *channel, const struct command *command, struct kp_error *err)
{
	struct kp_instance *instance;

	if (check_unbound(channel, err))
		return -EINVAL;
	instance = kp_instance_create(current, err);
	if (!IS_ERR(instance))
		channel->instance = instance;
	return PTR_ERR_OR_ZERO(instance);
}

static int do_borrow(struct channel *channel, const struct command *command, struct kp_error *err)
{
	struct kp_loan *loan;

	if (check_unbound(channel, err))
		return -EINVAL;
	loan = kp_loan_begin(err);
	if (!IS_ERR(loan))
		channel->loan = loan;
	return PTR_ERR_OR_ZERO(loan);
}

static int do_return(struct channel *channel, const struct command *command, struct kp_error *err)
{
	if (!channel->loan)
		return kp_fail(err, -EINVAL, "this file has not borrowed the default recording");
	kp_loan_end(channel->loan, false);
	channel->loan = NULL;
	return 0;
}

/* Waits for the RCU callbacks that are queued, lazy ones too, since many of them free memory. */
static int do_barrier(struct channel *channel, const struct command *command, struct kp_error *err)
{
	rcu_barrier();
	return 0;
}

static int find_setting(const char *name, struct kp_error *err)
{
	int id;

	for (id = 0; id < KP_SETTINGS; id++)
		if (!strcmp(name, kp_settings[id].name))
			return id;
	return kp_fail(err, -EINVAL, "no setting is called \"%.40s\"", name);
}

static int do_set(struct channel *channel, const struct command *command, struct kp_error *err)
{
	int id = match_string(kp_list_names, KP_LISTS, command->name);

	if (id >= 0)
		return kp_edit_whole(channel->instance, id, false, command->value, command->length, err);
	id = find_setting(command->name, err);
	if (id < 0)
		return id;
	return kp_setting_write(channel->instance, id, command->value, command->length, err);
}

static int do_append(struct channel *channel, const struct command *command, struct kp_error *err)
{
	int list = match_string(kp_list_names, KP_LISTS, command->name);

	if (list < 0)
		return kp_fail(err, -EINVAL, "append takes filter, under, trace or preview, not \"%.40s\"",
			       command->name);
	return kp_edit_whole(channel->instance, list, true, command->value, command->length, err);
}

static int get_list(struct kp_instance *instance, enum kp_list list, struct kp_buffer *buf)
{
	if (kp_instance_lock_killable(instance))
		return -EINTR;
	kp_edit_flush(instance);
	kp_buffer_write(buf, instance->rules[list].text, instance->rules[list].length);
	kp_instance_unlock(instance);
	return 0;
}

static int get_setting(struct kp_instance *instance, const char *name, struct kp_buffer *buf,
		       struct kp_error *err)
{
	int id = strcmp(name, "error") ? find_setting(name, err) : KP_SET_ERROR;
	ssize_t length;
	char *page;

	if (id < 0)
		return id;
	if (id != KP_SET_ERROR && !kp_settings[id].show)
		return kp_fail(err, -EINVAL, "%s has no value", name);
	page = kp_alloc(PAGE_SIZE);
	length = page ? kp_setting_read(instance, id, page) : -ENOMEM;
	if (length > 0)
		kp_buffer_write(buf, page, length);
	kp_free(page, PAGE_SIZE);
	return min_t(ssize_t, length, 0);
}

static int do_get(struct channel *channel, const struct command *command, struct kp_error *err)
{
	int ret, list = match_string(kp_list_names, KP_LISTS, command->name);
	struct kp_buffer *buf = kp_buffer_create(&replies);

	if (!buf)
		return -ENOMEM;
	ret = list >= 0 ? get_list(channel->instance, list, buf) :
			  get_setting(channel->instance, command->name, buf, err);
	ret = ret ?: buf->error;
	if (ret)
		kp_buffer_destroy(buf);
	else
		channel->reply = buf;
	return ret;
}

/* Each has either @run or @view. Only those that are @named take further words. */
static const struct verb {
	const char *word;
	int (*run)(struct channel *channel, const struct command *command, struct kp_error *err);
	bool named;
	void (*view)(struct kp_instance *instance, struct kp_buffer *buf);
} verbs[] = {
	{ "create", do_create },
	{ "borrow", do_borrow },
	{ "return", do_return },
	{ "barrier", do_barrier },
	{ "set", do_set, .named = true },
	{ "append", do_append, .named = true },
	{ "get", do_get, .named = true },
	{ "dump", .view = kp_view_dump },
	{ "metrics", .view = kp_view_metrics },
	{ "preview", .view = kp_view_preview },
};

static int show(struct channel *channel, const struct verb *verb, struct kp_error *err)
{
	struct kp_buffer *buf = kp_view_render(verb->view, channel->instance, channel->snapshots);

	if (buf == ERR_PTR(-ENOBUFS))
		return kp_fail(err, -ENOMEM,
			       "open snapshots would pass max_snapshot_mb: close some, or raise it");
	if (!IS_ERR(buf))
		channel->reply = buf;
	return PTR_ERR_OR_ZERO(buf);
}

/* Ends the word at *@text, and moves on to what follows the one space or newline after it. */
static const char *take_word(char **text, const char *end)
{
	char *word = *text, *after = word + strcspn(word, "\n ");

	*text = after < end ? after + 1 : after;
	*after = '\0';
	return word;
}

/* @text has a NUL after its @length bytes. */
static int run(struct channel *channel, char *text, size_t length, struct kp_error *err)
{
	const char *end = text + length;
	const struct verb *verb;
	struct command command;

	command.verb = take_word(&text, end);
	command.name = take_word(&text, end);
	command.value = text;
	command.length = end - text;
	for (verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++) {
		if (strcmp(verb->word, command.verb))
			continue;
		if (!verb->named && (*command.name || command.length))
			return kp_fail(err, -EINVAL, "%s takes no further words", verb->word);
		return verb->view ? show(channel, verb, err) : verb->run(channel, &command, err);
	}
	return kp_fail(err, -EINVAL, "no command is called \"%.40s\"", command.verb);
}

static int copy_and_run(struct channel *channel, const char __user *from, size_t length,
			struct kp_error *err)
{
	char *text;
	int ret;

	if (length > MAX_COMMAND_BYTES)
		return kp_fail(err, -E2BIG, "a command takes at most %d MiB", KP_RULES_MAX_BYTES >> 20);
	text = kp_alloc(length + 1);
	if (!text)
		return -ENOMEM;
	ret = copy_from_user(text, from, length) ? -EFAULT : run(channel, text, length, err);
	kp_free(text, length + 1);
	return ret;
}

static const char *code_of(int error)
{
	switch (error) {
	case -EINVAL:
		return "invalid";
	case -ENODATA:
		return "no_match";
	case -ENOENT:
	case -ESRCH:
		return "not_found";
	case -E2BIG:
	case -ENOSPC:
		return "too_many";
	case -ENOMEM:
		return "no_memory";
	case -EBUSY:
		return "busy";
	case -ENODEV:
	case -EOPNOTSUPP:
		return "unsupported";
	}
	return "failed";
}

/* The one-line reply. After a success, the message is what the file "error" has. */
static struct kp_buffer *make_reply(struct channel *channel, int ret, struct kp_error *err)
{
	struct kp_buffer *buf = kp_buffer_create(&replies);

	if (!buf)
		return NULL;
	kp_line_begin(buf, ret ? "refused" : "ok");
	if (ret) {
		kp_line_text(buf, "code", code_of(ret));
		if (!err->text[0])
			kp_fail(err, 0, ret == -ENOMEM ? "out of memory" : "failed with %pe", ERR_PTR(ret));
	} else if (!kp_control_lock_killable()) {
		kp_line_u64(buf, "recording", channel->instance->profile->index);
		*err = channel->instance->error;
		kp_control_unlock();
	}
	kp_line_text(buf, "message", err->text);
	kp_line_end(buf);
	return buf;
}

static ssize_t command_write(struct file *file, const char __user *from, size_t length,
			     loff_t *unused)
{
	struct channel *channel = file->private_data;
	int ret, work = kp_work_begin();
	struct kp_error err = {};

	ret = mutex_lock_killable(&channel->lock);
	if (!ret) {
		kp_buffer_destroy(channel->reply);
		channel->reply = NULL;
		channel->position = 0;
		ret = copy_and_run(channel, from, length, &err);
		channel->reply = channel->reply ?: make_reply(channel, ret, &err);
		mutex_unlock(&channel->lock);
	}
	kp_work_end(work);
	return ret ?: length;
}

static ssize_t command_read(struct kiocb *iocb, struct iov_iter *to)
{
	struct channel *channel = iocb->ki_filp->private_data;
	int work = kp_work_begin();
	ssize_t ret = mutex_lock_killable(&channel->lock);

	if (!ret) {
		ret = channel->reply ? kp_buffer_read(channel->reply, to, &channel->position) : 0;
		/* A snapshot that has been read is not to count against the quota any longer. */
		if (!ret && iov_iter_count(to)) {
			kp_buffer_destroy(channel->reply);
			channel->reply = NULL;
		}
		mutex_unlock(&channel->lock);
	}
	kp_work_end(work);
	return ret;
}

static void end_channel(struct work_struct *work)
{
	struct channel *channel = container_of(work, struct channel, ending);
	int token = kp_work_begin();

	if (channel->loan)
		kp_loan_end(channel->loan, true);
	if (owns_instance(channel)) {
		kp_track_drop(channel->instance);
		kp_instance_destroy(channel->instance);
	}
	kp_work_end(token);
}

static int command_open(struct inode *inode, struct file *file)
{
	struct channel *channel = kp_alloc(sizeof(*channel));

	if (!channel)
		return -ENOMEM;
	mutex_init(&channel->lock);
	INIT_WORK(&channel->ending, end_channel);
	channel->instance = kp_default_instance();
	channel->snapshots = pde_data(inode);
	file->private_data = channel;
	return stream_open(inode, file);
}

/*
 * A task that has been killed cannot take a killable lock, and has lost the namespaces in
 * which pids and cgroups are looked up. So a kernel thread cleans up, while it waits.
 */
static int command_release(struct inode *inode, struct file *file)
{
	struct channel *channel = file->private_data;
	int work = kp_work_begin();

	if (channel->loan || owns_instance(channel)) {
		queue_work(system_long_wq, &channel->ending);
		flush_work(&channel->ending);
	}
	kp_buffer_destroy(channel->reply);
	mutex_destroy(&channel->lock);
	kp_free(channel, sizeof(*channel));
	kp_work_end(work);
	return 0;
}

const struct proc_ops kp_command_ops = {
	.proc_open = command_open,
	.proc_write = command_write,
	.proc_read_iter = command_read,
	.proc_release = command_release,
};
