// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "lib/numeral.h"
#include "live/findings.h"
#include "live/live.h"
#include "live/trial.h"
#include "view/page.h"

#define DEFAULT_DURATION_NS (200 * NSEC_PER_MSEC)
#define MAX_DURATION_NS (60 * NSEC_PER_SEC)

static const char help[] =
	"Usage: kprof check [OPTIONS]\n"
	"Says whether this machine can be profiled, and what to do about each lack. With\n"
	"the module loaded, it also measures a call's cost and each timing mode's error.\n"
	"\n"
	"      --config FILE    judge only this kernel configuration, not this machine\n"
	"      --module FILE    if the module is not loaded, load this prof_metrics.ko\n"
	"  -d, --duration TIME  run the load this long in each mode (default: 200ms)\n"
	"      --json, --csv    print for programs, in nanoseconds; CSV has only the checks\n";

enum { OPTION_CONFIG = OPTION_OWN, OPTION_LOAD };

static const struct option words[] = {
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "module", required_argument, NULL, OPTION_LOAD },
	{ "duration", required_argument, NULL, 'd' },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "csv", no_argument, NULL, OPTION_CSV },
	{}
};

static const char *const verdicts[] = {
	[VERDICT_OK] = "ok",
	[VERDICT_UNKNOWN] = "unknown",
	[VERDICT_LIMITED] = "limited",
	[VERDICT_BLOCKED] = "blocked",
};

static const struct column check_columns[] = {
	{ "name", "check", CELL_TEXT },
	{ "verdict", "verdict", CELL_TEXT },
	{ "found", "found", CELL_TEXT },
	{ "remedy", NULL, CELL_TEXT },
};

static const struct column mode_columns[] = {
	{ "timing", "timing", CELL_TEXT },
	{ "calls", NULL, CELL_COUNT },
	{ "call_cost_ns", "cost of a call", CELL_MEAN_TIME },
	{ "slowdown_percent", "slowdown", CELL_CHANGE },
	{ "true_ns", "true time", CELL_MEAN_TIME },
	{ "reported_ns", "reported", CELL_MEAN_TIME },
	{ "low_ns", "low", CELL_MEAN_TIME },
	{ "high_ns", "high", CELL_MEAN_TIME },
	{ "error_percent", "error", CELL_CHANGE },
};

static bool others_record(void)
{
	struct profile *status = live_snapshot(LIVE_STATUS);
	struct recording *recording;
	bool found = false;

	if (status)
		vec_for_each(recording, &status->recordings)
			found |= recording->running && recording->functions;
	profile_free(status);
	return found;
}

/* Adds the finding "trial", and returns whether @trial has figures. */
static bool run_trials(struct findings *findings, struct trial *trial, u64 duration_ns)
{
	bool disturbed;

	if (!live_is_loaded() || geteuid()) {
		findings_add(findings, "trial", VERDICT_UNKNOWN,
			     "To measure the cost and the error, run this as root, after modprobe prof_metrics or with --module.",
			     "not run: %s", live_is_loaded() ? "it takes root" : "the module is not loaded");
		return false;
	}
	disturbed = others_record();
	if (trial_run(trial, duration_ns)) {
		findings_add(findings, "trial", VERDICT_BLOCKED, "The kernel's log may say more.", "%s",
			     last_failure());
		return false;
	}
	findings_add(findings, "trial", disturbed ? VERDICT_LIMITED : VERDICT_OK,
		     disturbed ? "Another recording was running, whose hooks may count as true time. kprof status shows it." : "",
		     "ran on CPU %d, with the %s back end and the clock %s", trial->cpu, trial->backend,
		     trial->clock);
	return true;
}

static enum verdict worst_of(const struct findings *findings)
{
	enum verdict worst = VERDICT_OK;
	struct finding *finding;

	vec_for_each(finding, &findings->all)
		worst = finding->verdict > worst ? finding->verdict : worst;
	return worst;
}

static void print_findings(struct page *page, const struct findings *findings)
{
	struct table table = TABLE("checks", check_columns);
	struct finding *each;

	vec_for_each(each, &findings->all)
		table_add(&table, TEXT(each->name), TEXT(verdicts[each->verdict]), TEXT(each->found),
			  TEXT(each->remedy));
	page_table(page, &table);
	table_free(&table);
	if (page->style != STYLE_TEXT || worst_of(findings) == VERDICT_OK)
		return;
	putc('\n', page->out);
	vec_for_each(each, &findings->all) {
		if (*each->remedy)
			page_remark(page, "%s: %s", each->name, each->remedy);
	}
}

/* @trial is NULL if there was none, which JSON shows as a table with no rows. */
static void print_trial(struct page *page, const struct trial *trial)
{
	struct table table = TABLE("modes", mode_columns);

	for (int i = 0; trial && i < TRIAL_MODES; i++) {
		const struct trial_mode *mode = &trial->modes[i];
		double added = mode->hooked_ns - trial->true_ns;

		table_add(&table, TEXT(mode->timing), NUMBER(round_u64(mode->calls)),
			  REAL(added / mode->calls), REAL(100 * added / trial->true_ns),
			  REAL(trial->true_ns), REAL(mode->reported_ns), REAL(mode->low_ns),
			  REAL(mode->high_ns), REAL(100 * (mode->reported_ns / trial->true_ns - 1)));
	}
	if (page->style == STYLE_JSON) {
		page_table(page, &table);
		json_real(&page->json, "drift_percent", trial ? 100 * trial->drift : NAN);
	} else if (page->style == STYLE_TEXT && trial) {
		putc('\n', page->out);
		page_table(page, &table);
		page_remark(page, "The load made %.0f hooked calls a round. Its true time drifted by %.1f%%, so a smaller error means nothing.",
			    trial->modes[0].calls, 100 * trial->drift);
	}
	table_free(&table);
}

static int print(struct page *page, const struct findings *findings, const struct trial *trial)
{
	enum verdict worst = worst_of(findings);

	if (page->style == STYLE_JSON)
		json_string(page_json_begin(page), "verdict", verdicts[worst]);
	print_findings(page, findings);
	print_trial(page, trial);
	if (page->style == STYLE_JSON)
		json_end(&page->json);
	return worst == VERDICT_BLOCKED ? fail("this kernel cannot be profiled as it is") : 0;
}

int cmd_check(int argc, char **argv)
{
	const char *config_path = NULL, *module = NULL;
	struct page page = { stdout };
	struct findings findings = {};
	struct kconfig config = {};
	bool measured = false;
	u64 duration_ns = 0;
	struct trial trial;
	int option, status;

	while ((option = next_option(argc, argv, "d:", words, help)) != -1) {
		if (option == OPTION_CONFIG)
			config_path = optarg;
		else if (option == OPTION_LOAD)
			module = optarg;
		else if (option == 'd')
			duration_ns = option_duration("--duration", optarg, NSEC_PER_SEC);
		else
			page_option(&page, option);
	}
	if (optind < argc)
		usage_error("check takes no file. For a kernel's configuration, use --config %s", argv[optind]);
	if (config_path && (module || duration_ns))
		usage_error("--config measures nothing, so it goes without --module and --duration");
	if (duration_ns > MAX_DURATION_NS)
		usage_error("--duration can be at most 60 s");

	if (config_path) {
		if (kconfig_read(&config, config_path))
			return EXIT_FAILURE;
		findings_of_config(&findings, &config);
	} else {
		/* If the module does not load, the other findings may say why. */
		if (module && live_load(module))
			findings_add(&findings, "loading", VERDICT_BLOCKED, "", "%s", last_failure());
		findings_of_machine(&findings);
		measured = run_trials(&findings, &trial, duration_ns ?: DEFAULT_DURATION_NS);
	}
	status = print(&page, &findings, measured ? &trial : NULL);
	findings_free(&findings);
	kconfig_free(&config);
	return status;
}
