// SPDX-License-Identifier: GPL-2.0
/* Runs a command as another user, with one group and no privileges. */
#include "workload.h"

#include <grp.h>

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: as_user UID GID COMMAND...");
	must(setgroups(0, NULL), "setgroups");
	must(setgid(number(argv[2])), "setgid");
	must(setuid(number(argv[1])), "setuid");
	execvp(argv[3], argv + 3);
	err(127, "%s", argv[3]);
}
