// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string_helpers.h>

#include "kcompat/peek.h"
#include "capture_text.h"

enum field {
	FUNCTION, MODULE_, KEY, FROM, AT, TYPE, SHIFT, BITS, BYTES, LOG2, ENUM, OP, VALUE, ACQUIRES,
	RELEASES, FIELDS
};

static const char *const field_names[FIELDS] = {
	"function", "module", "key", "from", "at", "type", "shift", "bits", "bytes", "log2", "enum",
	"op", "value", "acquires", "releases",
};

/**
 * struct entry - An entry, cut into its fields.
 * @fields: Each one's text, or NULL.
 * @err: Gets the first complaint.
 * @ret: -EINVAL once there has been one, so that the caller checks only at the end.
 */
struct entry {
	char *fields[FIELDS];
	struct kp_error *err;
	int ret;
};

static void refuse(struct entry *entry, enum field field, const char *wanted)
{
	if (!entry->ret)
		entry->ret = kp_fail(entry->err, -EINVAL, "%s= takes %s, not \"%.40s\"",
				     field_names[field], wanted, entry->fields[field] ?: "");
}

static int cut_up(char *text, struct entry *entry)
{
	char *value, *name;
	int field;

	while ((value = strsep(&text, ";"))) {
		name = strsep(&value, "=");
		field = match_string(field_names, FIELDS, name);
		if (field < 0 || !value)
			return kp_fail(entry->err, -EINVAL,
				       "\"%.40s\" is no field: this takes what kprof makes of an expression",
				       name);
		if (entry->fields[field])
			return kp_fail(entry->err, -EINVAL, "%s= is given twice", name);
		entry->fields[field] = value;
	}
	return 0;
}

static void take_text(struct entry *entry, enum field field, char *to, size_t size)
{
	char *text = entry->fields[field];
	char wanted[48];

	if (!text)
		return;
	snprintf(wanted, sizeof(wanted), "at most %zu bytes, with no NUL", size - 1);
	if (string_unescape_inplace(text, UNESCAPE_HEX) != strlen(text) || strscpy(to, text, size) < 0)
		refuse(entry, field, wanted);
	/* strscpy() may copy whole words, and captures are compared with memcmp(). */
	memset(to + strlen(to), 0, size - strlen(to));
}

static u32 take_number(struct entry *entry, enum field field, u32 usual, u32 least, u32 most)
{
	char wanted[48];
	u32 number;

	if (!entry->fields[field])
		return usual;
	if (!kstrtou32(entry->fields[field], 10, &number) && number >= least && number <= most)
		return number;
	snprintf(wanted, sizeof(wanted), "a number from %u to %u", least, most);
	refuse(entry, field, wanted);
	return usual;
}

static u8 take_word(struct entry *entry, enum field field, const char *const *words, size_t count,
		    const char *wanted)
{
	int index = match_string(words, count, entry->fields[field] ?: "");

	if (index < 0)
		refuse(entry, field, wanted);
	return max(index, 0);
}

static void take_offsets(struct entry *entry, struct kp_expr *expr)
{
	char *rest = entry->fields[AT];

	while (rest) {
		entry->fields[AT] = strsep(&rest, "/");
		if (expr->steps == KP_EXPR_STEPS) {
			refuse(entry, AT, "at most " __stringify(KP_EXPR_STEPS) " offsets");
			return;
		}
		expr->offsets[expr->steps++] = take_number(entry, AT, 0, 0, SZ_16M);
	}
}

static void take_expr(struct entry *entry, enum kp_capture_kind kind, struct kp_expr *expr)
{
	static const char *const sources[] = { "arg1", "arg2", "arg3", "arg4", "arg5", "arg6", "ret" };
	static const char *const types[] = { "unsigned", "signed", "pointer", "text" };
	bool at_exit = kind == KP_CAPTURE_SPLIT || (kind == KP_CAPTURE_PAIR && !entry->fields[RELEASES]);

	expr->source = take_word(entry, FROM, sources, KP_ARGUMENTS + at_exit,
				 at_exit ? "arg1 to arg6, or ret" : "arg1 to arg6");
	expr->type = take_word(entry, TYPE, types, ARRAY_SIZE(types),
			       "unsigned, signed, pointer or text");
	take_offsets(entry, expr);
	if (expr->type == KP_TYPE_TEXT && !expr->steps)
		refuse(entry, AT, "an offset for text");
	expr->bits = take_number(entry, BITS, 64, expr->type == KP_TYPE_POINTER ? 64 : 1, 64);
	expr->shift = take_number(entry, SHIFT, 0, 0, 64 - expr->bits);
	expr->bytes = take_number(entry, BYTES, KP_TEXT_BYTES, 1, KP_TEXT_BYTES);
	expr->log2 = take_number(entry, LOG2, 0, 0, expr->type <= KP_TYPE_SIGNED);
}

static void take_condition(struct entry *entry, struct kp_capture *capture)
{
	static const char *const ops[] = { "eq", "ne", "lt", "le", "gt", "ge", "and" };
	const char *value = entry->fields[VALUE] ?: "";
	struct kp_reading *operand = &capture->operand;
	bool ordered = capture->expr.type <= KP_TYPE_SIGNED;

	capture->op = take_word(entry, OP, ops, ordered ? ARRAY_SIZE(ops) : KP_OP_NE + 1,
				ordered ? "eq, ne, lt, le, gt, ge or and" : "eq or ne");
	if (capture->expr.type == KP_TYPE_TEXT)
		take_text(entry, VALUE, operand->text, sizeof(operand->text));
	else if (*value == '-' ? kstrtos64(value, 10, (s64 *)&operand->number) :
				 kstrtou64(value, 10, &operand->number))
		refuse(entry, VALUE, "a decimal number");
	/* The setting is shown to readers. */
	else if (capture->op != KP_OP_AND && kp_is_like_address(operand->number) && !entry->ret)
		entry->ret = kp_fail(entry->err, -EINVAL, "value= could be a kernel address");
}

static void take_resource(struct entry *entry, struct kp_capture *capture)
{
	enum field field = entry->fields[RELEASES] ? RELEASES : ACQUIRES;

	capture->releases = field == RELEASES;
	take_text(entry, field, capture->resource, sizeof(capture->resource));
	/* No client's or collector's counter has a slash in its name. */
	if (!strchr(capture->resource, '/'))
		refuse(entry, field, "a name with a slash, such as fget/fput");
	if (capture->releases && entry->fields[ACQUIRES])
		refuse(entry, ACQUIRES, "an entry of its own");
}

static int parse_entry(char *text, enum kp_capture_kind kind, struct kp_capture *capture,
		       struct kp_error *err)
{
	struct entry entry = { .err = err };

	if (cut_up(text, &entry))
		return -EINVAL;
	take_text(&entry, FUNCTION, capture->function, sizeof(capture->function));
	take_text(&entry, MODULE_, capture->module, sizeof(capture->module));
	take_text(&entry, KEY, capture->key, sizeof(capture->key));
	if (!*capture->function)
		refuse(&entry, FUNCTION, "a name");
	take_expr(&entry, kind, &capture->expr);
	if (!*capture->key && !entry.ret)
		strscpy_pad(capture->key, entry.fields[FROM], sizeof(capture->key));
	capture->enum_id = take_number(&entry, ENUM, 0, 0, U32_MAX);
	if (kind == KP_CAPTURE_WHEN)
		take_condition(&entry, capture);
	else if (!entry.ret && (entry.fields[OP] || entry.fields[VALUE]))
		return kp_fail(err, -EINVAL, "only a condition takes op= and value=");
	if (kind == KP_CAPTURE_PAIR)
		take_resource(&entry, capture);
	else if (!entry.ret && (entry.fields[ACQUIRES] || entry.fields[RELEASES]))
		return kp_fail(err, -EINVAL, "only a pair takes acquires= and releases=");
	return entry.ret;
}

static bool repeats_function(const struct kp_capture_list *list, const struct kp_capture *capture)
{
	const struct kp_capture *other;

	for (other = list->at; other < capture; other++)
		if (!strcmp(other->function, capture->function) && !other->releases &&
		    !strcmp(other->module, capture->module))
			return true;
	return false;
}

/* Without both ends, every reference would seem leaked, or none would be seen. */
static int check_ends(const struct kp_capture_list *list, struct kp_error *err)
{
	const struct kp_capture *end, *other, *after = list->at + list->count;

	for (end = list->at; end < after; end++) {
		if (!end->releases && repeats_function(list, end))
			return kp_fail(err, -EINVAL, "%s can acquire only one thing", end->function);
		for (other = list->at; other < after; other++)
			if (other->releases != end->releases && !strcmp(other->resource, end->resource))
				break;
		if (other == after)
			return kp_fail(err, -EINVAL, "no function %s %s",
				       end->releases ? "acquires" : "releases", end->resource);
	}
	return 0;
}

int kp_captures_parse(char *text, enum kp_capture_kind kind, struct kp_capture_list *list,
		      struct kp_error *err)
{
	struct kp_capture *capture;
	char *word;

	if (!KP_HAVE_ARGUMENTS)
		return kp_fail(err, -EOPNOTSUPP, "expressions need x86-64 or arm64");
	strscpy(list->text, text, sizeof(list->text));
	while ((word = strsep(&text, " \t\r\n,"))) {
		if (!*word)
			continue;
		if (list->count == KP_CAPTURES)
			return kp_fail(err, -E2BIG, "the limit is %d expressions", KP_CAPTURES);
		capture = &list->at[list->count++];
		if (parse_entry(word, kind, capture, err))
			return -EINVAL;
		if (kind == KP_CAPTURE_SPLIT && repeats_function(list, capture))
			return kp_fail(err, -EINVAL, "%s can be split in only one way at a time",
				       capture->function);
	}
	if (kind == KP_CAPTURE_PAIR && check_ends(list, err))
		return -EINVAL;
	return list->count ? 0 : kp_fail(err, -EINVAL, "there is no expression between the commas");
}
