// SPDX-License-Identifier: GPL-2.0
#include "cmd/input.h"
#include "lib/output.h"
#include "live/live.h"

struct profile *input_load(const char *path)
{
	if (!path)
		return live_snapshot(LIVE_DUMP);
	return output_protect(path) ? NULL : profile_load(path);
}

struct profile *input_load_since(const char *earlier, const char *path)
{
	struct profile *before = earlier ? input_load(earlier) : NULL;
	struct profile *profile = before || !earlier ? input_load(path) : NULL;

	if (profile && before && profile_subtract(profile, before)) {
		profile_free(profile);
		profile = NULL;
	}
	profile_free(before);
	return profile;
}

void input_take_operand(const char **path)
{
	if (*path)
		usage_error("one argument too many: %s. A command goes after --", optarg);
	*path = optarg;
}

bool input_wants_recording(struct session *session, int argc, char **argv, bool has_dump)
{
	bool records;

	if (optind < argc)
		session->command = argv + optind;
	records = session->command || session->duration_ns || session->all ||
		  session_has_settings(session);
	if (has_dump && records)
		usage_error("a saved dump takes no command, duration or settings");
	return records;
}

struct profile *input_record(struct session *session, bool for_programs)
{
	session->wanted[SETTING_FILTER] = session->wanted[SETTING_FILTER] ?: xstrdup("*");
	if (session_open(session) ||
	    (session->command && watch_fork(&session->watch, session->command, for_programs)) ||
	    session_claim(session) || session_start(session) || session_reset(session) ||
	    session_wait(session, NULL))
		return NULL;
	return session_snapshot(session);
}
