// SPDX-License-Identifier: GPL-2.0
#include "cmd/slicing.h"
#include "live/rules.h"

bool slice_option(struct slice_request *request, int option)
{
	char **rules = option == 'f' ? &request->filter :
		       option == OPTION_SLICE_UNDER ? &request->under :
		       option == OPTION_SLICE_PER ? &request->per : NULL;

	if (rules && rules_add(rules, optarg))
		exit(*optarg == '@' ? EXIT_FAILURE : EXIT_USAGE);
	return rules;
}

void slice_request_free(struct slice_request *request)
{
	free(request->under);
	free(request->filter);
	free(request->per);
}
