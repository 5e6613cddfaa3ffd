// SPDX-License-Identifier: GPL-2.0
/*
 * kprof-fuzz SEED ROUNDS INPUT DUMP...
 *
 * Damages the dumps at random and gives each result to the reader. What the
 * reader accepts goes through the subcommands, and must survive being written
 * and read again. Build it with SANITIZE=1. Each round is written to the file
 * INPUT, so after a crash that file holds the cause.
 */
#include <fcntl.h>
#include <getopt.h>
#include <locale.h>
#include <unistd.h>
#include <zlib.h>

#include "cmd/commands.h"
#include "model/profile.h"

#define INPUT_BYTES (256 << 10)

struct input {
	char data[INPUT_BYTES];
	size_t size;
};

static u64 state;

/* A number below @limit, by SplitMix64, so that a seed means the same anywhere. */
static size_t pick(size_t limit)
{
	u64 value = state += 0x9e3779b97f4a7c15ULL;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
	return limit ? (value ^ value >> 31) % limit : 0;
}

#define pick_from(array) ((array)[pick(ARRAY_SIZE(array))])

static void splice_in(struct input *input, size_t at, size_t old, const char *text, size_t length)
{
	char *copy;

	if (input->size - old + length > INPUT_BYTES)
		return;
	copy = memcpy(xzalloc(length), text, length);
	memmove(input->data + at + length, input->data + at + old, input->size - at - old);
	memcpy(input->data + at, copy, length);
	input->size += length - old;
	free(copy);
}

/* A random stretch between two of @bounds. */
static size_t pick_span(const struct input *input, const char *bounds, size_t *length)
{
	size_t start = pick(input->size), end = start;

	while (start && !strchr(bounds, input->data[start - 1]))
		start--;
	while (end < input->size && !strchr(bounds, input->data[end]))
		end++;
	*length = end - start;
	return start;
}

static void change_value(struct input *input)
{
	static const char *const numbers[] = {
		"0", "1", "2", "3", "7", "-1", "-0", "4294967295", "4294967296", "",
		"9223372036854775808", "18446744073709551615", "18446744073709551615",
		"18446744073709551616",
	};
	static const char *const texts[] = {
		"", "gauge", "max", "histogram", "resource", "peak", "sum", "profiler", "ns",
		"bytes", "count", "lost_calls", "noise_floor_ns", "[hardirq]", "a#2",
		"copy.part.0", "copy_noprof", "copy,,read", "!*", ":mod:", "a\\x20[b]",
		"\\x00", "\\x", "\\xff\\xc3", "\\x1b[2J", "%s%n", "\"';<\\x5c\\x0a", "\xe2\x80\xae",
	};
	size_t length, start = pick_span(input, "\n ", &length);
	char *equals = memchr(input->data + start, '=', length);
	const char *value;
	size_t skip;

	if (!equals)
		return;
	skip = equals + 1 - (input->data + start);
	value = skip < length && equals[1] >= '0' && equals[1] <= '9' ? pick_from(numbers) :
									 pick_from(texts);
	splice_in(input, start + skip, length - skip, value, strlen(value));
}

/* What a terminal or a console can add at any place. */
static void insert_noise(struct input *input)
{
	static const char *const noises[] = {
		"[    1.000000] eth0: link up\r\n", "<6>[1.5]\n", "[1.", "\033[0m", "\033[", "\033]0;x\a",
		"\033", "\n$ ls -l\n", "\ncheck first=3 marks=00f\n",
	};
	const char *noise = pick_from(noises);

	splice_in(input, pick(input->size), 0, noise, strlen(noise));
}

static void mutate(struct input *input)
{
	const char *bounds = pick(2) ? "\n" : "\n ";
	size_t length, start = pick_span(input, bounds, &length);
	size_t other_length, other = pick_span(input, bounds, &other_length);
	char byte = pick(2) ? (char)pick(256) : pick_from("\r\n\t =\\-");

	switch (pick(12)) {
	case 0:
		splice_in(input, start, length, "", 0);
		break;
	case 1:
		splice_in(input, start, length, input->data + other, other_length);
		break;
	case 2:
		splice_in(input, start, 0, input->data + other,
			  min_u64(other_length + 1, input->size - other));
		break;
	case 3:
		splice_in(input, pick(input->size), input->size && pick(2), &byte, 1);
		break;
	case 4:
		if (!pick(4))
			input->size = pick(input->size);
		break;
	case 5:
		if (pick(2))
			insert_noise(input);
		break;
	default:
		change_value(input);
	}
}

/* Makes the last line count the records and drop the checksum, so that damage gets past both. */
static void mend_end(struct input *input)
{
	char *end = memmem(input->data, input->size, "\nend ", 5);
	char *line;
	u64 records = 0;

	if (!end)
		return;
	for (char *byte = input->data; byte < end; byte++)
		records += byte[0] == '\n' && byte[1] != '\n';
	line = xasprintf("\nend records=%llu\n", records);
	splice_in(input, end - input->data, input->data + input->size - end, line, strlen(line));
	free(line);
}

static _Noreturn void die(const char *why, const char *path)
{
	dprintf(STDERR_FILENO, "kprof-fuzz: %s: %s\n", path, why);
	abort();
}

static void save(const struct input *input, const char *path)
{
	bool compress = !pick(16);
	gzFile file = gzopen(path, compress ? "wb1" : "wbT");
	char byte = pick(256);
	int fd;

	if (!file || gzfwrite(input->data, 1, input->size, file) != input->size ||
	    gzclose(file) != Z_OK)
		die("cannot write it", path);
	if (!compress || pick(2))
		return;
	fd = open(path, O_WRONLY);
	if (fd < 0 || pwrite(fd, &byte, 1, pick(lseek(fd, 0, SEEK_END))) != 1)
		die("cannot damage it", path);
	close(fd);
}

static char *written(const struct profile *profile)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&text, &length);

	profile_write(profile, out);
	fclose(out);
	return text;
}

static void check_round_trip(const struct profile *profile, const char *path)
{
	char *first = written(profile), *second;
	FILE *file = tmpfile();
	struct profile *again;

	if (!file || fputs(first, file) < 0 || fflush(file))
		die("cannot write a copy", path);
	rewind(file);
	again = profile_read(dup(fileno(file)), "the copy");
	if (!again)
		die(last_failure(), path);
	second = written(again);
	if (!streq(first, second))
		die("it changed when written and read again", path);
	profile_free(again);
	fclose(file);
	free(first);
	free(second);
}

/* In a line, F stands for the input, S for the sound dump and N for a function; !N excludes it. */
static const struct use {
	int (*run)(int argc, char **argv);
	const char *line;
} uses[] = {
	{ cmd_report, "F" }, { cmd_report, "--json -a F" }, { cmd_report, "--csv F" },
	{ cmd_report, "--tree F" }, { cmd_report, "--tree --json --min 1 -s wait F" },
	{ cmd_report, "--callers N F" }, { cmd_report, "--callees N --json F" },
	{ cmd_report, "--hist N F" }, { cmd_report, "--by task F" },
	{ cmd_report, "--by module --strict F" }, { cmd_report, "--skipped F" },
	{ cmd_report, "--since S F" }, { cmd_report, "--tree --since F S" },
	{ cmd_metrics, "--per-cpu -a F" }, { cmd_metrics, "--json S F" },
	{ cmd_slow, "N F" }, { cmd_inflight, "F" }, { cmd_leaks, "F" }, { cmd_leaks, "--csv F" },
	{ cmd_diff, "--fail-over 5 -f N,!a*:mod:!b S F" },
	{ cmd_diff, "--fail-over 5 F S --vs S F F" }, { cmd_merge, "F S F" }, { cmd_top, "-b F" },
	{ cmd_export, "--format folded F" }, { cmd_export, "--format pprof F" },
	{ cmd_export, "--format callgrind F" }, { cmd_export, "--format prometheus F" },
	{ cmd_errors, "F" }, { cmd_errors, "--json --since S F" }, { cmd_report, "--split F" },
	{ cmd_report, "--split --hist N --csv F" }, { cmd_report, "--tree --value 512 F" },
	{ cmd_export, "--format chrome F" }, { cmd_slow, "-t 1 N F" }, { cmd_slow, "--json -t 1 N F" },
	{ cmd_trace, "-n 0 N F" }, { cmd_trace, "--json --since S N F" }, { cmd_trace, "--csv N F" },
	{ cmd_errors, "--trace F" }, { cmd_diff, "--tree S F" }, { cmd_diff, "--tree --json -f N F S" },
	{ cmd_report, "--under N F" }, { cmd_report, "--tree -f !N --per N F" },
	{ cmd_report, "--split --under N --per N --json F" }, { cmd_html, "--under N F" },
	{ cmd_html, "-f N F" }, { cmd_export, "--format pprof --per N F" },
	{ cmd_export, "--format chrome -f !N F" },
	{ cmd_waits, "F" }, { cmd_waits, "--json --since S F" }, { cmd_waits, "--locks --csv F" },
	{ cmd_export, "--format folded --value woken_ns F" }, { cmd_report, "--tree -s max F" },
	{ cmd_html, "F" }, { cmd_html, "S F" }, { cmd_status, "F" }, { cmd_status, "--json F" },
};

static void use(const struct profile *profile, char *path, char *sound)
{
	const struct use *chosen = &pick_from(uses);
	size_t count = profile->functions.count;
	char *name = xasprintf("%s", count ? profile->functions.at[pick(count)]->name : "none");
	char *line = xasprintf("fuzz %s", chosen->line), *argv[16] = {};
	char *all_but = xasprintf("!%s", name);
	int argc = 0;

	/* It would be taken for an option, for a file of rules or for no rule at all. */
	if (strchr("-@, \t\r\n", *name))
		*name = '_';
	for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
		argv[argc++] = streq(word, "F") ? path : streq(word, "S") ? sound :
			       streq(word, "N") ? name : streq(word, "!N") ? all_but : word;
	optind = 0;
	chosen->run(argc, argv);
	free(all_but);
	free(line);
	free(name);
}

static void load_seed(struct input *input, const char *path)
{
	gzFile file = gzopen(path, "rb");

	input->size = file ? gzfread(input->data, 1, INPUT_BYTES, file) : 0;
	if (!input->size || input->size == INPUT_BYTES)
		die("cannot read it, or it is too large", path);
	gzclose(file);
}

static bool run_round(char *path, char *sound)
{
	static struct input input;
	struct profile *profile;

	load_seed(&input, sound);
	for (size_t changes = 1 + pick(1 << pick(5)); changes; changes--)
		mutate(&input);
	if (pick(8))
		mend_end(&input);
	save(&input, path);

	profile = profile_load(path);
	if (!profile) {
		if (!strstr(last_failure(), ": line "))
			die("it was refused without a line number", path);
		return false;
	}
	check_round_trip(profile, path);
	for (int i = 0; i < 4; i++)
		use(profile, path, sound);
	profile_free(profile);
	return true;
}

int main(int argc, char **argv)
{
	int results = dup(STDOUT_FILENO);
	u64 rounds, accepted = 0;

	if (argc < 5) {
		fputs("Usage: kprof-fuzz SEED ROUNDS INPUT DUMP...\n", stderr);
		return EXIT_USAGE;
	}
	setlocale(LC_CTYPE, "C.UTF-8");
	state = strtoull(argv[1], NULL, 10);
	rounds = strtoull(argv[2], NULL, 10);
	/* Only the stream: the sanitizers write to the descriptor. */
	stderr = fopen("/dev/null", "w");
	if (!stderr || !freopen("/dev/null", "w", stdout))
		die("cannot open it", "/dev/null");

	for (u64 i = 0; i < rounds; i++)
		accepted += run_round(argv[3], argv[4 + pick(argc - 4)]);
	dprintf(results, "accepted %llu\nrefused %llu\n", accepted, rounds - accepted);
	return 0;
}
