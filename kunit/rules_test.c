// SPDX-License-Identifier: GPL-2.0
#include <linux/vmalloc.h>

#include "symbols/rules.h"
#include "helpers.h"

#define BOM		"\xef\xbb\xbf"
#define FUZZ_INPUTS	3000
#define FUZZ_BYTES	2000

/* @text is the list as a string, or the cause of a refusal. */
struct reader {
	struct kp_parser parser;
	struct kp_rules rules;
	struct kp_error err;
	struct kp_rule rule;
	char text[3 * FUZZ_BYTES];
};

static void free_rules(void *reader)
{
	kp_rules_free(&((struct reader *)reader)->rules);
}

static struct reader *make_reader(struct kunit *test)
{
	struct reader *reader = kp_test_alloc(test, sizeof(*reader));

	KUNIT_ASSERT_EQ(test, kunit_add_action(test, free_rules, reader), 0);
	return reader;
}

static int feed(struct reader *reader, const char *text, size_t length)
{
	return kp_parser_feed(&reader->parser, &reader->rules, text, length, &reader->err);
}

/* Reads @text afresh, in two pieces. */
static int parse_cut(struct reader *reader, const char *text, size_t length, size_t cut)
{
	int ret;

	kp_rules_free(&reader->rules);
	memset(&reader->parser, 0, sizeof(reader->parser));
	ret = feed(reader, text, cut) ?: feed(reader, text + cut, length - cut) ?:
	      kp_parser_finish(&reader->parser, &reader->rules, &reader->err);
	if (ret)
		strscpy(reader->text, reader->err.text);
	else
		snprintf(reader->text, sizeof(reader->text), "%.*s", (int)reader->rules.length,
			 reader->rules.text ?: "");
	return ret;
}

static int parse(struct reader *reader, const char *text)
{
	return parse_cut(reader, text, strlen(text), 0);
}

static void parser_feed__reads_the_whole_syntax_cut_anywhere(struct kunit *test)
{
	static const char *const examples[][2] = {
		{ "", "" },
		{ " \t\r\n,,\n", "" },
		{ "vfs_read", "vfs_read\n" },
		{ "a b,c\td\ne , f\v\fg", "a\nb\nc\nd\ne\nf\ng\n" },
		{ "tcp_* ?et x[a-z] [!0-9]y", "tcp_*\n?et\nx[a-z]\n[!0-9]y\n" },
		{ "* !tcp_* f.isra.0 $x", "*\n!tcp_*\nf.isra.0\n$x\n" },
		{ "a*:mod:ext4 :mod:9p !:mod:8021q", "a*:mod:ext4\n:mod:9p\n!:mod:8021q\n" },
		{ ":mod:snd-hda-[a-c]-* f [dm-crypt]", ":mod:snd_hda_[a-c]_*\nf:mod:dm_crypt\n" },
		{ "a [ext4]\n!b\t[9p] c\n", "a:mod:ext4\n!b:mod:9p\nc\n" },
		{ "a\n[bc]\nd,[ef] g [hi]j", "a\n[bc]\nd\n[ef]\ng\n[hi]j\n" },
		{ "# a, b [c]\nd#e\xff\nf [m] # g", "d\nf:mod:m\n" },
		{ "#### no functions disabled ####\n#### all\n", "" },
		{ "a\nb:traceoff:unlimited\nc [m]:stacktrace:count=3\nd", "a\nd\n" },
		{ "*write*:mod:!* :mod:!dm-crypt", "*write*:mod:!*\n:mod:!dm_crypt\n" },
		{ BOM "a\r\n\r\n" BOM "# b\r\n" BOM "c [m]\r\n#\rd", "a\nc:mod:m\nd\n" },
		{ "__ftrace_invalid_address___64\na\n__ftrace_invalid_address___0 [m]\n", "a\n" },
	};
	struct reader *reader = make_reader(test);
	size_t i, cut;

	for (i = 0; i < ARRAY_SIZE(examples); i++) {
		const char *text = examples[i][0];

		for (cut = 0; cut <= strlen(text); cut++) {
			parse_cut(reader, text, strlen(text), cut);
			KUNIT_ASSERT_STREQ_MSG(test, reader->text, examples[i][1], "cut at %zu", cut);
		}
	}
}

static void parser_feed__names_the_fault_cut_anywhere(struct kunit *test)
{
	static const char *const examples[][2] = {
		{ "good ! other", "rule !: a name must follow" },
		{ "!!a", "rule !!a: it has a character" },
		{ "a:mod:", "a module must follow" },
		{ "a:traceon", "rule a:traceon: the only command is :mod:" },
		{ "#### all functions enabled ####\n", "filter is empty. Write *" },
		{ "a:traceoff:5", "; write a" },
		{ "kprobe:vfs_read", "; write vfs_read" },
		{ "p::vfs_read", "; write vfs_read" },
		{ "!fentry:ext4:ext4_*", "; write !ext4_*:mod:ext4" },
		{ "ext4:ext4_sync_file", "; write ext4_sync_file:mod:ext4" },
		{ "tracepoint:sched:sched_switch", "; only the kernel's functions" },
		{ "^vfs.*", "; write vfs*" },
		{ "^vfs_|_read$|^a.b$", "; write vfs_*,*_read,a?b" },
		{ "^vfs_(read|write)", "not regular expressions" },
		{ "vfs_read+0x10/0x80", "; write vfs_read" },
		{ "vfs_read()", "; write vfs_read" },
		{ "a:mod:b:mod:c", "the only command" },
		{ "a:mod:b [c]", "the only command" },
		{ "a[bc", "not closed" },
		{ ":mod:[a", "not closed" },
		{ "a[]", "empty []" },
		{ "a[!]", "empty []" },
		{ "a]", "a character" },
		{ "vfs-read", "a character" },
		{ "\"a\"", "a character" },
		{ "a\\*", "a character" },
		{ "a\xa0z\033[2J", "rule a?z?[2J: it has a character" },
	};
	struct reader *reader = make_reader(test);
	size_t i, cut;

	for (i = 0; i < ARRAY_SIZE(examples); i++) {
		const char *text = examples[i][0];

		for (cut = 0; cut <= strlen(text); cut++) {
			KUNIT_ASSERT_EQ_MSG(test, parse_cut(reader, text, strlen(text), cut), -EINVAL,
					    "%s", text);
			EXPECT_HAS(test, reader->text, examples[i][1]);
		}
	}
	KUNIT_EXPECT_EQ(test, parse_cut(reader, "\xff\xfex\0y\0", 6, 0), -EINVAL);
	EXPECT_HAS(test, reader->text, "UTF-16");
}

static void parser_feed__limits_a_rule(struct kunit *test)
{
	char *text = kp_test_alloc(test, 2 * KP_RULE_MAX + 2);
	struct reader *reader = make_reader(test);

	memset(text, 'a', KP_RULE_MAX - 6);
	strcat(text, " [m]");
	KUNIT_EXPECT_EQ(test, parse(reader, text), 0);
	KUNIT_EXPECT_EQ(test, reader->rules.length, KP_RULE_MAX + 1);
	memcpy(text + KP_RULE_MAX - 6, " [mm]", 5);
	KUNIT_EXPECT_EQ(test, parse(reader, text), -E2BIG);
	memset(text, 'a', KP_RULE_MAX);
	KUNIT_EXPECT_EQ(test, parse(reader, text), 0);
	memset(text, 'a', 2 * KP_RULE_MAX);
	KUNIT_EXPECT_EQ(test, parse_cut(reader, text, KP_RULE_MAX + 1, 0), -E2BIG);
	EXPECT_HAS(test, reader->text, "a... is longer than 700 bytes");
	text[0] = '#';
	KUNIT_EXPECT_EQ(test, parse(reader, text), 0);
}

static void expect_room_for(struct kunit *test, const char *line, u32 count, const char *cause)
{
	struct reader *reader = make_reader(test);
	int ret = 0;
	u32 i;

	for (i = 0; i <= count && !ret; i++) {
		ret = feed(reader, line, strlen(line));
		cond_resched();
	}
	KUNIT_EXPECT_EQ(test, ret, -E2BIG);
	KUNIT_EXPECT_EQ(test, reader->rules.count, count);
	EXPECT_HAS(test, reader->err.text, cause);
}

static void parser_feed__limits_the_list(struct kunit *test)
{
	expect_room_for(test, "a\n", KP_RULES_MAX, "too many rules: the limit is 200000");
	expect_room_for(test, "a*\n", KP_RULES_MAX_GLOBS, "too many patterns: the limit is 1000");
}

static void parser_feed__limits_the_bytes(struct kunit *test)
{
	struct reader *reader = make_reader(test);
	struct kp_rules *rules = &reader->rules;
	struct kp_rules nearly_full = { .length = KP_RULES_MAX_BYTES - 4 };
	int ret;

	/* Parsing 16 MiB would take seconds. */
	nearly_full.text = vzalloc(nearly_full.length);
	KUNIT_ASSERT_NOT_NULL(test, nearly_full.text);
	ret = kp_rules_copy(rules, &nearly_full);
	vfree(nearly_full.text);
	KUNIT_ASSERT_EQ(test, ret, 0);
	KUNIT_EXPECT_EQ(test, feed(reader, "abcd\n", 5), -E2BIG);
	EXPECT_HAS(test, reader->err.text, "16 MiB");
	KUNIT_EXPECT_EQ(test, feed(reader, "abc\n", 4), 0);
	KUNIT_EXPECT_EQ(test, rules->length, KP_RULES_MAX_BYTES);
}

static void rules_copy__is_independent(struct kunit *test)
{
	struct reader *from = make_reader(test), *to = make_reader(test);

	KUNIT_ASSERT_EQ(test, parse(from, "a b*"), 0);
	KUNIT_ASSERT_EQ(test, kp_rules_copy(&to->rules, &from->rules), 0);
	kp_rules_free(&from->rules);
	KUNIT_ASSERT_EQ(test, feed(to, "c\n", 2), 0);
	KUNIT_ASSERT_EQ(test, to->rules.length, 7);
	KUNIT_EXPECT_MEMEQ(test, to->rules.text, "a\nb*\nc\n", 7);
	KUNIT_EXPECT_TRUE(test, to->rules.count == 3 && to->rules.globs == 1);
	KUNIT_EXPECT_EQ(test, to->rules.keys[1].chain, KP_ANY_CHAIN);
	KUNIT_EXPECT_EQ(test, to->rules.keys[2].offset, 5);
}

static void rule_matches__names_clones_and_modules(struct kunit *test)
{
	static const struct {
		const char *rule, *name, *module;
		bool matches;
	} examples[] = {
		{ "f", "f", "", true },
		{ "!f", "f", "ext4", true },
		{ "f", "fg", "", false },
		{ "fg", "f", "", false },
		{ "f", "f.isra.0", "", true },
		{ "f", "f.part.12.constprop.3", "", true },
		{ "f", "f.cold", "", false },
		{ "f", "f.part.0.cold", "", false },
		{ "f", "f.isra.", "", false },
		{ "f", "f.isra.0x", "", false },
		{ "f.isra.1", "f.isra.10", "", false },
		{ "f.isra.0", "f", "", false },
		{ "t*_?[a-c]", "tcp_xb", "", true },
		{ "t*_?[!a-c]", "tcp_xb", "", false },
		{ "*_read", "vfs_readv", "", false },
		{ ":mod:9p", "f", "9p", true },
		{ ":mod:9p", "f", "9pnet", false },
		{ "f:mod:dm-*", "f", "dm_crypt", true },
		{ "f:mod:dm-*", "g", "dm_crypt", false },
		{ "*:mod:*", "f", "", false },
		{ ":mod:vmlinux", "f", "", true },
		{ ":mod:vmlinux", "f", "9p", false },
		{ "f:mod:!*", "f", "", true },
		{ "f:mod:!*", "f", "9p", false },
		{ "f:mod:!", "f", "9p", false },
		{ "f:mod:!9p", "f", "", true },
		{ "f:mod:!9p", "f", "9p", false },
		{ "f:mod:!9p", "f", "ext4", true },
		{ "f", "f_noprof", "", true },
		{ "f", "f_noprof.constprop.0", "", true },
		{ "f_noprof", "f", "", false },
		{ "*_read", "vfs_read.isra.0", "", true },
		{ "*_read", "vfs_read.cold", "", false },
		{ "*alloc", "__kmalloc_noprof", "", true },
	};
	struct reader *reader = make_reader(test);
	struct kp_rule *rule = &reader->rule;
	size_t i, offset;

	for (i = 0; i < ARRAY_SIZE(examples); i++) {
		offset = 0;
		KUNIT_ASSERT_EQ(test, parse(reader, examples[i].rule), 0);
		KUNIT_ASSERT_TRUE(test, kp_rules_next(&reader->rules, &offset, rule));
		KUNIT_EXPECT_EQ(test, rule->exclude, examples[i].rule[0] == '!');
		KUNIT_EXPECT_EQ_MSG(test, kp_rule_matches_name(rule, examples[i].name) &&
				    kp_rule_matches_module(rule, examples[i].module),
				    examples[i].matches, "%s on %s", rule->text, examples[i].name);
	}
}

static size_t make_input(struct rnd_state *random, char *input)
{
	/* The first half mostly make good rules. */
	static const char *const pieces[] = {
		"a", "vfs_read", "9", "*", "?", "[a-z]", " ", "\n", ",", " [m-n]\n", "\n!f",
		"\n:mod:m", "\r\n", "#", ".isra.0",
		"!", "[", "]", "-", ":", ":mod:", "\t", BOM, "\xef", "__ftrace_invalid_address",
		"[!", "\\", "%s", "\033", "$",
	};
	u32 choice = ARRAY_SIZE(pieces) / (1 + kp_test_below(random, 2));
	size_t length = 0, run, count = kp_test_below(random, 16);

	while (count-- && length < FUZZ_BYTES - KP_RULE_MAX - 32) {
		u32 draw = kp_test_below(random, 200);

		if (draw > 3) {
			length += sprintf(input + length, "%s", pieces[kp_test_below(random, choice)]);
		} else if (draw) {
			input[length++] = prandom_u32_state(random);
		} else {
			run = KP_RULE_MAX + 2 - kp_test_below(random, 16);
			memset(input + length, 'x', run);
			length += run;
		}
	}
	return length;
}

/* The list agrees with its counts, and reads back as itself. */
static void check_list(struct kunit *test, struct reader *reader, struct reader *again)
{
	struct kp_rule *rule = &reader->rule;
	u32 count = 0, globs = 0;
	size_t start, offset = 0;

	for (start = 0; kp_rules_next(&reader->rules, &offset, rule); start = offset) {
		KUNIT_ASSERT_EQ(test, reader->rules.keys[count].offset, start);
		KUNIT_ASSERT_EQ(test, reader->rules.keys[count].chain,
				rule->glob ? KP_ANY_CHAIN : kp_name_chain(rule->name));
		count++;
		globs += rule->glob;
		KUNIT_ASSERT_TRUE(test, *rule->name && (!rule->module || *rule->module));
		if (!strpbrk(rule->name, "["))
			KUNIT_ASSERT_TRUE(test, kp_rule_matches_name(rule, rule->name));
		else
			KUNIT_ASSERT_FALSE(test, kp_rule_matches_name(rule, ""));
		KUNIT_ASSERT_EQ(test, kp_rule_matches_module(rule, ""),
				!rule->module || *rule->module == '!');
	}
	KUNIT_ASSERT_TRUE(test, count == reader->rules.count && globs == reader->rules.globs);
	KUNIT_ASSERT_EQ(test, parse(again, reader->text), 0);
	KUNIT_ASSERT_STREQ(test, again->text, reader->text);
}

static void parser_feed__survives_fuzzing(struct kunit *test)
{
	struct reader *whole = make_reader(test), *cut = make_reader(test);
	u32 seed, accepted = 0, inputs = FUZZ_INPUTS * kp_test_rounds;
	char *input = kp_test_alloc(test, FUZZ_BYTES);
	struct rnd_state random;

	for (seed = 1; seed <= inputs; seed++) {
		size_t length;
		int ret;

		prandom_seed_state(&random, seed);
		length = make_input(&random, input);
		ret = parse_cut(whole, input, length, 0);
		KUNIT_ASSERT_EQ(test, parse_cut(cut, input, length,
						kp_test_below(&random, length + 1)), ret);
		KUNIT_ASSERT_STREQ_MSG(test, cut->text, whole->text, "seed %u", seed);
		if (ret)
			KUNIT_ASSERT_TRUE(test, (ret == -EINVAL || ret == -E2BIG) && *whole->text);
		else
			check_list(test, whole, cut);
		accepted += !ret;
		cond_resched();
	}
	KUNIT_EXPECT_TRUE_MSG(test, accepted > inputs / 5 && accepted < inputs / 5 * 4,
			      "%u of %u accepted", accepted, inputs);
}

static struct kunit_case rules_cases[] = {
	KUNIT_CASE(parser_feed__reads_the_whole_syntax_cut_anywhere),
	KUNIT_CASE(parser_feed__names_the_fault_cut_anywhere),
	KUNIT_CASE(parser_feed__limits_a_rule),
	KUNIT_CASE(parser_feed__limits_the_list),
	KUNIT_CASE(parser_feed__limits_the_bytes),
	KUNIT_CASE(rules_copy__is_independent),
	KUNIT_CASE(rule_matches__names_clones_and_modules),
	KUNIT_CASE(parser_feed__survives_fuzzing),
	{}
};

static struct kunit_suite rules_suite = {
	.name = "kp_rules",
	.init = kp_test_watch_memory,
	.test_cases = rules_cases,
};
kunit_test_suite(rules_suite);
