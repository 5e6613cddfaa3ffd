// SPDX-License-Identifier: GPL-2.0
/*
 * sysfs delivers a long list in many writes, and bash's printf a line at a time.
 * Each write is checked at once. But changing the hooks walks all of ftrace's
 * records, so only the first few writes do that themselves: the rest take effect
 * when the file is closed, or when the writer pauses.
 */
#include <linux/fs.h>

#include "instance/instance.h"
#include "kcompat/closewatch.h"
#include "lib/memory.h"
#include "rulefile.h"

#define EAGER_WRITES	4
#define PAUSE_MS	100

/*
 * An open file is known by a tag in its read-ahead state, which sysfs does not
 * use and open() sets to -1. Its address will not do: the next file may get it.
 */
#define TAG_REFUSED	(-2)
#define TAG_CARRY	1	/* set while a rule of that file's is unfinished */
#define TAG_STEP	2
#define tag_of(file)	((file)->f_ra.prev_pos)

/**
 * struct edit - The writes of the latest open file. Under the session's lock.
 * @open: There is such a file.
 * @tag: Its tag.
 * @key: Its kp_close_key().
 * @watched: Its close will be seen.
 * @list: The list that it writes.
 * @before: That list as it was.
 * @checked: How much of the list is known to match.
 * @applied: Writes that have changed the hooks.
 * @pending: The hooks lag behind the list.
 * @waiting: Says which rule waits for its module, if any does.
 * @parser: Holds an unfinished rule.
 */
static struct edit {
	bool open;
	loff_t tag;
	const void *key;
	bool watched;
	enum kp_list list;
	struct kp_rules before;
	size_t checked;
	u32 applied;
	bool pending;
	struct kp_error waiting;
	struct kp_parser parser;
} edit;

static loff_t last_tag;

static void on_pause(struct work_struct *work);
static DECLARE_DELAYED_WORK(pause_work, on_pause);

/* The catalog is worth keeping for a writer whose close will be seen. */
bool kp_rulefile_is_open(void)
{
	return edit.open && edit.watched;
}

static void end_edit(void)
{
	kp_close_unwatch();
	kp_rules_free(&edit.before);
	edit.open = false;
	edit.pending = false;
}

static int refuse(int code, const struct kp_error *err)
{
	swap(kp_session.rules[edit.list], edit.before);
	kp_session_refuse(err);
	if (edit.applied && edit.list != KP_LIST_PREVIEW)
		kp_session_revert();
	end_edit();
	return code;
}

static int check_new_rules(struct kp_error *err)
{
	const struct kp_rules *rules = &kp_session.rules[edit.list];
	struct kp_rule *rule = &edit.parser.rule;
	int ret;

	while (edit.list != KP_LIST_PREVIEW && kp_rules_next(rules, &edit.checked, rule)) {
		if (rule->exclude)
			continue;
		ret = kp_session_need_catalog(err);
		if (ret)
			return ret;
		switch (kp_select_try(kp_session.catalog, rule)) {
		case KP_MATCH_NONE:
			return kp_fail(err, -EINVAL, "no function matches %s", rule->text);
		case KP_MATCH_WAITING:
			kp_fail(&edit.waiting, 0, "%s waits for its module to load", rule->text);
			break;
		case KP_MATCH_SOME:
			break;
		}
		cond_resched();
	}
	return 0;
}

/* Leaves in "error" what the rules did not get. */
static void report_skipped(void)
{
	const struct kp_func *func, *first = NULL;
	size_t i, skipped = 0;

	kp_funcs_for_each(func, i, &kp_session.profile->funcs) {
		if (func->skipped && !skipped++)
			first = func;
	}
	if (!first || !kp_session.enabled)
		kp_session.error = edit.waiting;
	else if (skipped == 1)
		kp_fail(&kp_session.error, 0, "skipped %s: %s", first->name, first->refused);
	else
		kp_fail(&kp_session.error, 0,
			"skipped %s (%s) and %zu more, which /proc/net/prof_dump names",
			first->name, first->refused, skipped - 1);
}

static int apply(void)
{
	struct kp_error err;
	int ret;

	edit.pending = false;
	edit.applied++;
	if (edit.list == KP_LIST_PREVIEW) {
		kp_session.error.text[0] = '\0';
		return 0;
	}
	ret = kp_session_apply(&err);
	if (ret)
		return refuse(ret, &err);
	report_skipped();
	return 0;
}

/* Brings the hooks up to date with what has been written. */
void kp_rulefile_flush(void)
{
	if (edit.open && edit.pending)
		apply();
}

/* Like kp_rulefile_flush(), but takes the locks, and only if there is something to do. */
int kp_rulefile_settle(void)
{
	if (!READ_ONCE(edit.pending))
		return 0;
	if (kp_settings_lock_killable())
		return -EINTR;
	kp_rulefile_flush();
	kp_settings_unlock();
	return 0;
}

/* Takes in a piece of text. Unless it is the @last for now, a rule may go on in the next. */
static int take(const char *text, size_t length, bool last)
{
	struct kp_rules *rules = &kp_session.rules[edit.list];
	u32 count = rules->count;
	struct kp_error err;
	int ret;

	ret = kp_parser_feed(&edit.parser, rules, text, length, &err);
	if (!ret && last)
		ret = kp_parser_finish(&edit.parser, rules, &err);
	ret = ret ?: check_new_rules(&err);
	if (ret)
		return refuse(ret, &err);
	edit.pending |= rules->count != count;
	return 0;
}

static int finish(void)
{
	int ret = take("", 0, true);

	if (!ret && edit.pending)
		ret = apply();
	if (!ret)
		end_edit();
	return ret;
}

static int begin(enum kp_list list, bool append)
{
	struct kp_rules *rules = &kp_session.rules[list], fresh = {};
	struct kp_error err;

	/* An unfinished rule goes with its file, whose next write is refused. */
	kp_rulefile_flush();
	end_edit();
	kp_session.error.text[0] = '\0';
	if (append && kp_rules_copy(&fresh, rules)) {
		kp_fail(&err, 0, "out of memory for the rules");
		kp_session_refuse(&err);
		return -ENOMEM;
	}
	memset(&edit, 0, sizeof(edit));
	last_tag += TAG_STEP;
	edit.tag = last_tag;
	edit.open = true;
	edit.list = list;
	edit.before = *rules;
	edit.checked = fresh.length;
	edit.pending = true;
	*rules = fresh;
	return 0;
}

static int join(enum kp_list list, struct file *file, loff_t offset)
{
	bool first = tag_of(file) < 0;
	bool replace = !(file->f_flags & O_APPEND) && !offset;
	struct kp_error err;
	int ret;

	if (tag_of(file) == TAG_REFUSED)
		return -EINVAL;
	if (!first && !replace) {
		if (edit.open && edit.tag == (tag_of(file) & ~TAG_CARRY))
			return 0;
		/* Its rules were refused while it paused. */
		if (edit.tag == (tag_of(file) & ~TAG_CARRY))
			return -EINVAL;
		if (tag_of(file) & TAG_CARRY) {
			kp_fail(&err, 0, "another writer changed the rules in the middle of one");
			kp_session_refuse(&err);
			return -EBUSY;
		}
	}
	ret = begin(list, !replace);
	if (!ret) {
		edit.key = kp_close_key(file);
		edit.watched = kp_close_watch(file);
	}
	return ret;
}

int kp_rulefile_write(enum kp_list list, struct file *file, const char *text, loff_t offset,
		      size_t length)
{
	bool full_page = length == PAGE_SIZE;
	int ret = kp_settings_lock_killable();

	if (ret)
		return ret;
	ret = join(list, file, offset) ?: take(text, length, !full_page);
	if (!ret && edit.pending) {
		if (edit.watched && (full_page || edit.applied >= EAGER_WRITES))
			mod_delayed_work(system_long_wq, &pause_work, msecs_to_jiffies(PAUSE_MS));
		else
			ret = apply();
	}
	tag_of(file) = ret ? TAG_REFUSED : edit.tag | (full_page ? TAG_CARRY : 0);
	kp_settings_unlock();
	return ret;
}

int kp_rulefile_set(enum kp_list list, const char *text)
{
	int ret;

	kp_settings_lock();
	ret = begin(list, false) ?: take(text, strlen(text), true) ?: finish();
	kp_settings_unlock();
	return ret;
}

static void on_pause(struct work_struct *work)
{
	kp_settings_lock();
	kp_rulefile_flush();
	kp_settings_unlock();
}

static void on_close(const void *key)
{
	kp_settings_lock();
	if (edit.open && edit.key == key)
		finish();
	kp_settings_unlock();
}

void kp_rulefile_init(void)
{
	kp_close_init(on_close);
}

/* After the sysfs files have gone. */
void kp_rulefile_exit(void)
{
	kp_settings_lock();
	end_edit();
	kp_settings_unlock();
	cancel_delayed_work_sync(&pause_work);
	kp_close_exit();
}
