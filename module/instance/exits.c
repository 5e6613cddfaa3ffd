// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>

#include "kcompat/unloading.h"
#include "lib/memory.h"
#include "profile/manage.h"
#include "exits.h"

/**
 * struct candidate - One module's exit function.
 * @mod: The module.
 * @selected: The last rule that matched it includes it.
 * @name: Its name.
 */
struct candidate {
	struct module *mod;
	bool selected;
	char name[KSYM_SYMBOL_LEN];
};

/* False if @unit has no exit function, or has one with an ftrace site, which needs nothing. */
static bool name_candidate(struct candidate *candidate, const struct kp_unit *unit)
{
	if (!unit->mod || unit->mod == THIS_MODULE || unit->unlisted || !kp_module_exit(unit->mod))
		return false;
	candidate->mod = unit->mod;
	sprint_symbol_no_offset(candidate->name, kp_module_exit(unit->mod));
	*strchrnul(candidate->name, ' ') = '\0';
	/* A module whose symbols were stripped gives an address, which must not be shown. */
	if (str_has_prefix(candidate->name, "0x"))
		strscpy(candidate->name, "cleanup_module", sizeof(candidate->name));
	return !kp_select_one(kp_control.catalog, candidate->name, unit->name);
}

static int want(struct kp_plan *plan, const struct candidate *candidate)
{
	struct kp_profile *profile = plan->instance->profile;
	struct kp_func *func = kp_profile_get_func(profile, candidate->name, candidate->mod->name, 0);

	if (!func || kp_plan_cover_all(plan))
		return -ENOMEM;
	if (!func->selected) {
		plan->moved |= func->histogram && !func->ip;
		/* Like a client's region, it is in the profile but never reaches the back end. */
		func->exit = KP_EXIT_REGION;
		func->owner = candidate->mod;
		func->size = 0;
		kp_funcs_note_exit(&profile->funcs, func);
		if (kp_profile_add_func(profile, func, kp_module_exit(candidate->mod)))
			return -ENOMEM;
	}
	plan->wishes.at[func->id].wanted = true;
	plan->regions++;
	return 0;
}

int kp_plan_exits(struct kp_plan *plan)
{
	KP_DECLARE_ARRAY(struct candidate, candidates) = {};
	struct kp_rule *rule = &kp_control.catalog->rule;
	struct candidate *candidate;
	const struct kp_unit *unit;
	size_t offset = 0;
	int ret = 0;

	if (!plan->instance->profile->demand.resource_counters)
		return 0;
	list_for_each_entry(unit, &kp_control.catalog->units, list) {
		ret = ret ?: kp_array_reserve(&candidates, 1);
		if (!ret && name_candidate(&candidates.at[candidates.count], unit))
			candidates.count++;
	}
	while (!ret && kp_rules_next(&plan->instance->rules[KP_LIST_FILTER], &offset, rule)) {
		kp_array_for_each(candidate, &candidates)
			if (kp_rule_matches_module(rule, candidate->mod->name) &&
			    kp_rule_matches_name(rule, candidate->name))
				candidate->selected = !rule->exclude;
		cond_resched();
	}
	kp_array_for_each(candidate, &candidates)
		if (!ret && candidate->selected)
			ret = want(plan, candidate);
	kp_array_free(&candidates);
	return ret;
}
