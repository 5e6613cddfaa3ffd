// SPDX-License-Identifier: GPL-2.0
/* Takes any bytes as its name, and then gives commands to the fixture. */
#include "workload.h"

#include <sys/prctl.h>

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: named_task NAME COMMAND...");
	must(prctl(PR_SET_NAME, argv[1]), "prctl");
	for (int i = 2; i < argc; i++)
		write_file("/dev/kp_fixture", argv[i]);
	return 0;
}
