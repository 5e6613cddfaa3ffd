// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>

#include "lib/options.h"

static const char *command;

void options_set_command(const char *name)
{
	command = name;
}

void usage_error(const char *pattern, ...)
{
	char message[1024];
	va_list args;

	va_start(args, pattern);
	vsnprintf(message, sizeof(message), pattern, args);
	va_end(args);
	note("%s", message);
	fprintf(stderr, "Try 'kprof %s%s--help'.\n", command ?: "", command ? " " : "");
	exit(EXIT_USAGE);
}

int next_option(int argc, char **argv, const char *letters, const struct option *words,
		const char *help)
{
	int mode = *letters == '+' || *letters == '-';
	char *all_letters = xasprintf("%.*s:h%s", mode, letters, letters + mode);
	char letter[] = "-?";
	VEC(struct option) all = {};
	const char *given;
	int option;

	for (; words && words->name; words++)
		vec_push(&all, *words);
	vec_push(&all, ((struct option){ "help", no_argument, NULL, 'h' }));
	vec_push(&all, (struct option){});

	opterr = 0;
	option = getopt_long(argc, argv, all_letters, all.at, NULL);
	free(all_letters);
	free(all.at);
	if (option == 'h') {
		fputs(help, stdout);
		exit(0);
	}
	if (option != ':' && option != '?')
		return option;

	given = argv[optind - 1];
	if (optopt && !starts_with(given, "--")) {
		letter[1] = optopt;
		given = letter;
	}
	if (option == ':')
		usage_error("%s needs a value", given);
	usage_error("unknown or ambiguous option %s", given);
}

const char *optional_operand(int argc, char **argv)
{
	if (argc - optind > 1)
		usage_error("one argument too many: %s", argv[optind + 1]);
	return optind < argc ? argv[optind] : NULL;
}

u64 option_number(const char *option, const char *text, u64 min, u64 max)
{
	char *end;
	u64 value;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || value < min || value > max)
		usage_error("%s takes a whole number from %llu to %llu, not \"%s\"", option, min,
			    max, text);
	return value;
}

/* Parses digits with an optional point, or returns -1. *@rest is the text after any spaces. */
static double decimal(const char *text, const char **rest)
{
	size_t length = strspn(text, "0123456789.");
	char *end;
	double value = strtod(text, &end);

	*rest = end + strspn(end, " ");
	return length && end == text + length ? value : -1;
}

double option_percent(const char *option, const char *text)
{
	const char *rest;
	double value = decimal(text, &rest);

	if (value < 0 || value > 1e6 || (*rest && !streq(rest, "%")))
		usage_error("%s takes a percentage such as 10%%, not \"%s\"", option, text);
	return value / 100;
}

u64 option_duration(const char *option, const char *text, u64 unit_ns)
{
	const struct {
		const char *name;
		double ns;
	} units[] = {
		{ "", unit_ns }, { "ns", 1 }, { "us", 1e3 }, { "\xc2\xb5s", 1e3 }, { "ms", 1e6 },
		{ "s", 1e9 }, { "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 },
	};
	const char *rest;
	double value = decimal(text, &rest);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double ns = value * units[i].ns;

		if (streq(rest, units[i].name) && ns >= 1 && ns < 1e18)
			return round_u64(ns);
	}
	usage_error("%s takes a time above 0, such as 5s, 20ms or 100us, not \"%s\"", option, text);
}
