// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "lib/errnos.h"
#include "lib/near.h"
#include "lib/options.h"

/* Of the kernel's include/linux/errno.h. */
#define FIRST_INTERNAL 512
static const char *const internal[] = {
	"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER", "EOPENSTALE", "ENOPARAM", NULL, "EBADHANDLE", "ENOTSYNC", "EBADCOOKIE",
	"ENOTSUPP", "ETOOSMALL", "ESERVERFAULT", "EBADTYPE", "EJUKEBOX", "EIOCBQUEUED",
	"ERECALLCONFLICT", "ENOGRACE",
};

static const char *find_name(u64 number)
{
	if (number - FIRST_INTERNAL < ARRAY_SIZE(internal))
		return internal[number - FIRST_INTERNAL];
	return number && number < FIRST_INTERNAL ? strerrorname_np(number) : NULL;
}

struct numeral errno_name(u64 number)
{
	return find_name(number) ? numeral_printf("%s", find_name(number)) : format_number(number);
}

u64 errno_parse(const char *option, const char *text)
{
	struct near near = { text += *text == '-' };
	char *names;

	if (isdigit((unsigned char)*text))
		return option_number(option, text, 1, MAX_ERRNO);
	/* Second names of a number. */
	if (!strcasecmp(text, "EWOULDBLOCK"))
		text = "EAGAIN";
	if (!strcasecmp(text, "ENOTSUP"))
		text = "EOPNOTSUPP";
	for (u64 number = 1; number <= MAX_ERRNO; number++) {
		if (!find_name(number))
			continue;
		if (!strcasecmp(text, find_name(number)))
			return number;
		near_offer(&near, find_name(number));
	}
	names = near_names(&near);
	usage_error("%s: no errno is called \"%s\"%s%s", option, text,
		    near.count ? ". Near names: " : "", names);
}

void errnos_parse(struct errnos *errnos, const char *option, char *list)
{
	char *word;

	while ((word = strsep(&list, ",")))
		vec_push(errnos, errno_parse(option, word));
}

bool errnos_admit(const struct errnos *errnos, u64 number)
{
	u64 wanted;

	vec_for_each(wanted, errnos) {
		if (wanted == number)
			return true;
	}
	return !errnos->count;
}
