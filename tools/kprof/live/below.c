// SPDX-License-Identifier: GPL-2.0
#include "live/below.h"
#include "live/rules.h"

/* A kretprobe back end, or a slow clock, takes only so many functions. */
static int start(struct session *session, const char *function, bool is_wide)
{
	if (!session_start(session))
		return 0;
	if (!is_wide || !control_found_too_many(session->control))
		return EXIT_FAILURE;
	note("so kprof hooks %s without its callees. Name some of them with -f", function);
	return session_set(session, SETTING_FILTER, function) ?: session_set(session, SETTING_ENABLE, "1");
}

struct profile *record_below(struct session *session, const char *function)
{
	char **wanted = session->wanted;
	bool traces = session_can_trace(session), is_wide = traces && !wanted[SETTING_FILTER];

	if ((traces && rules_add(&wanted[SETTING_TRACE], function)) ||
	    (is_wide && !wanted[SETTING_UNDER] && rules_add(&wanted[SETTING_UNDER], function)) ||
	    rules_add(&wanted[SETTING_FILTER], is_wide ? "*" : function) || session_claim(session) ||
	    start(session, function, is_wide) || session_reset(session) || session_wait(session, NULL))
		return NULL;
	return session_snapshot(session);
}
