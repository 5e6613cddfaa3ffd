// SPDX-License-Identifier: GPL-2.0
#include "symbols/loaded.h"
#include "symbols/spelling.h"
#include "apply.h"
#include "edit.h"
#include "timing.h"

/* Keeps the list as it is now, and drops an unfinished rule. */
void kp_edit_end(struct kp_instance *instance)
{
	struct kp_edit *edit = &instance->edit;

	kp_rules_free(&edit->before);
	kp_control.catalog_holds -= edit->holds_catalog;
	edit->holds_catalog = false;
	edit->open = false;
	edit->pending = false;
}

/* Keeps the catalog, which is slow to make, until the edit ends. */
void kp_edit_hold_catalog(struct kp_instance *instance)
{
	instance->edit.holds_catalog = true;
	kp_control.catalog_holds++;
}

static int refuse(struct kp_instance *instance, int code, const struct kp_error *err)
{
	struct kp_edit *edit = &instance->edit;

	swap(instance->rules[edit->list], edit->before);
	kp_instance_refuse(instance, err);
	if (edit->applied && edit->list != KP_LIST_PREVIEW)
		kp_instance_revert(instance);
	kp_edit_end(instance);
	return code;
}

/* @rule is the one of the list being edited that has just been checked. */
static int note_waiting(struct kp_instance *instance, const struct kp_rule *rule, struct kp_error *err)
{
	struct kp_edit *edit = &instance->edit;
	struct kp_rules *rules = &instance->rules[edit->list];
	struct kp_waiting_rule wait = { edit->checked - strlen(rule->text) - 1, kp_select_why_waiting(rule) };

	if (kp_array_reserve(&rules->waits, 1))
		return kp_fail(err, -ENOMEM, "out of memory for the rules");
	rules->waits.at[rules->waits.count++] = wait;
	if (kp_module_is_built_in(rule->module))
		return kp_fail(&edit->waiting, 0, "%s selects nothing: %s", rule->text, wait.reason);
	return kp_fail(&edit->waiting, 0, "%s waits for its module to load", rule->text);
}

static int check_new_rules(struct kp_instance *instance, struct kp_error *err)
{
	struct kp_edit *edit = &instance->edit;
	const struct kp_rules *rules = &instance->rules[edit->list];
	struct kp_rule *rule = &edit->parser.rule;
	int ret;

	if (edit->list == KP_LIST_TRACE && rules->count &&
	    kp_timing_conflict(kp_instance_timing(instance), "trace", err))
		return -EINVAL;
	while (edit->list != KP_LIST_PREVIEW && kp_rules_next(rules, &edit->checked, rule)) {
		if (rule->exclude)
			continue;
		ret = kp_control_need_catalog(err);
		if (ret)
			return ret;
		switch (kp_select_try(kp_control.catalog, rule)) {
		case KP_MATCH_NONE:
			kp_fail(err, 0, "no function matches %s", rule->text);
			return kp_suggest_spelling(err, -ENODATA, rule->text);
		case KP_MATCH_WAITING:
			ret = note_waiting(instance, rule, err);
			if (ret)
				return ret;
			break;
		case KP_MATCH_SOME:
			break;
		}
		cond_resched();
	}
	return 0;
}

static bool has_including_rule(struct kp_edit *edit, const struct kp_rules *rules)
{
	size_t offset = 0;

	while (kp_rules_next(rules, &offset, &edit->parser.rule))
		if (!edit->parser.rule.exclude)
			return true;
	return false;
}

/* Leaves in "error" what the rules did not get. */
static void report_skipped(struct kp_instance *instance)
{
	const struct kp_rules *rules = &instance->rules[instance->edit.list];
	const struct kp_func *func, *first = NULL;
	size_t i, skipped = 0;

	kp_funcs_for_each(func, i, &instance->profile->funcs) {
		if (func->skipped && !skipped++)
			first = func;
	}
	if (rules->count && !has_including_rule(&instance->edit, rules))
		kp_fail(&instance->error, 0, "these rules only take functions out, and so select nothing. Put * first");
	else if (!first || !instance->enabled)
		instance->error = instance->edit.waiting;
	else if (skipped == 1)
		kp_fail(&instance->error, 0, "skipped %s: %s", first->name, first->skipped);
	else
		kp_fail(&instance->error, 0, "skipped %s (%s) and %zu more, which %s names",
			first->name, first->skipped, skipped - 1,
			instance == kp_default_instance() ? "/proc/net/prof_dump" : "the dump");
}

/* Brings the hooks up to date with what has been written. */
int kp_edit_apply(struct kp_instance *instance, struct kp_error *err)
{
	struct kp_edit *edit = &instance->edit;
	int ret;

	edit->pending = false;
	edit->applied++;
	if (edit->list == KP_LIST_PREVIEW) {
		instance->error.text[0] = '\0';
		return 0;
	}
	ret = kp_instance_apply(instance, err);
	if (ret)
		return refuse(instance, ret, err);
	report_skipped(instance);
	return 0;
}

/* Like kp_edit_apply(), if that is due, for a caller that is not the writer. */
void kp_edit_flush(struct kp_instance *instance)
{
	struct kp_error err;

	if (instance->edit.pending)
		kp_edit_apply(instance, &err);
}

/* Like kp_edit_flush(), but takes the locks, and only if there is something to do. */
int kp_edit_settle(struct kp_instance *instance)
{
	if (!READ_ONCE(instance->edit.pending))
		return 0;
	if (kp_instance_lock_killable(instance))
		return -EINTR;
	kp_edit_flush(instance);
	kp_instance_unlock(instance);
	return 0;
}

/* Takes in a piece of text. Unless it is the @last for now, a rule may go on in the next. */
int kp_edit_take(struct kp_instance *instance, const char *text, size_t length, bool last,
		 struct kp_error *err)
{
	struct kp_edit *edit = &instance->edit;
	struct kp_rules *rules = &instance->rules[edit->list];
	u32 count = rules->count;
	int ret;

	ret = kp_parser_feed(&edit->parser, rules, text, length, err);
	if (!ret && last)
		ret = kp_parser_finish(&edit->parser, rules, err);
	ret = ret ?: check_new_rules(instance, err);
	if (ret)
		return refuse(instance, ret, err);
	edit->pending |= rules->count != count;
	return 0;
}

int kp_edit_finish(struct kp_instance *instance, struct kp_error *err)
{
	int ret = kp_edit_take(instance, "", 0, true, err);

	if (!ret && instance->edit.pending)
		ret = kp_edit_apply(instance, err);
	if (!ret)
		kp_edit_end(instance);
	return ret;
}

/* Ends the edit before it, if that is still open. */
int kp_edit_begin(struct kp_instance *instance, enum kp_list list, bool append,
		  struct kp_error *err)
{
	struct kp_rules *rules = &instance->rules[list], fresh = {};
	struct kp_edit *edit = &instance->edit;
	u64 serial = edit->serial + 1;

	kp_edit_flush(instance);
	kp_edit_end(instance);
	instance->error.text[0] = '\0';
	if (append && kp_rules_copy(&fresh, rules)) {
		kp_fail(err, 0, "out of memory for the rules");
		kp_instance_refuse(instance, err);
		return -ENOMEM;
	}
	memset(edit, 0, sizeof(*edit));
	edit->serial = serial;
	edit->open = true;
	edit->list = list;
	edit->before = *rules;
	edit->checked = fresh.length;
	edit->pending = true;
	*rules = fresh;
	return 0;
}

/* An edit whose text is all at hand. */
int kp_edit_whole(struct kp_instance *instance, enum kp_list list, bool append, const char *text,
		  size_t length, struct kp_error *err)
{
	int ret;

	if (kp_instance_lock_killable(instance))
		return kp_fail(err, -EINTR, "killed");
	ret = kp_edit_begin(instance, list, append, err) ?:
	      kp_edit_take(instance, text, length, true, err) ?: kp_edit_finish(instance, err);
	kp_instance_unlock(instance);
	return ret;
}
