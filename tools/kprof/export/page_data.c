// SPDX-License-Identifier: GPL-2.0
#include "export/page_data.h"

#include "export/names.h"
#include "export/paths.h"
#include "model/summary.h"

/* @comma is set once the innermost list or object has a member. */
struct json {
	FILE *out;
	bool comma;
};

/* Everywhere, @key is NULL for the elements of a list. */
static void put_key(struct json *json, const char *key)
{
	if (json->comma)
		putc(',', json->out);
	if (key)
		fprintf(json->out, "\"%s\":", key);
	json->comma = true;
}

static void begin(struct json *json, const char *key, char bracket)
{
	put_key(json, key);
	putc(bracket, json->out);
	json->comma = false;
}

static void end(struct json *json, char bracket)
{
	putc(bracket, json->out);
	json->comma = true;
}

static void put_number(struct json *json, const char *key, u64 value)
{
	put_key(json, key);
	fprintf(json->out, "%llu", value);
}

/* @text has been through name_as_text(). With no "<", nothing ends the element. */
static void put_plain(struct json *json, const char *key, const char *text)
{
	put_key(json, key);
	putc('"', json->out);
	for (const char *at = text; *at; at++) {
		if (strchr("\"\\<", *at))
			fprintf(json->out, "\\u%04x", *at);
		else
			putc(*at, json->out);
	}
	putc('"', json->out);
}

static void put_text(struct json *json, const char *key, const char *text)
{
	char *plain = name_as_text(text);

	put_plain(json, key, plain);
	free(plain);
}

#define NUMBER(json, object, field) put_number(json, #field, (object)->field)
#define TEXT(json, object, field) put_text(json, #field, (object)->field)

/* Writes the profile's vector of pointers as a list of objects. */
#define LIST(json, key, vec, put_fields) do {			\
	begin(json, key, '[');					\
	for (size_t i = 0; i < (vec)->count; i++) {		\
		begin(json, NULL, '{');				\
		put_fields(json, (vec)->at[i]);			\
		end(json, '}');					\
	}							\
	end(json, ']');						\
} while (0)

static void put_buckets(struct json *json, const struct histogram *histogram)
{
	struct bucket bucket;

	begin(json, "buckets", '[');
	vec_for_each(bucket, histogram) {
		put_key(json, NULL);
		fprintf(json->out, "[%llu,%llu,%llu]", bucket.lo, bucket.hi, bucket.count);
	}
	end(json, ']');
}

static void put_times(struct json *json, const struct times *times)
{
	NUMBER(json, times, self_ns);
	NUMBER(json, times, total_ns);
	NUMBER(json, times, sleep_ns);
	NUMBER(json, times, wait_ns);
	put_number(json, "irq_ns", times_irq_ns(times));
}

static void put_functions(struct json *json, const struct profile *profile)
{
	u64 noise_floor_ns = profile_number(profile, "noise_floor_ns");
	bool *on_tree = xcalloc(profile->functions.count, sizeof(*on_tree));
	const struct function *function;
	const struct node *node;

	vec_for_each(node, &profile->nodes) {
		if (node->function)
			on_tree[node->function->index] = true;
	}
	begin(json, "functions", '[');
	vec_for_each(function, &profile->functions) {
		if (!function_has_figures(function) && !on_tree[function->index])
			continue;
		begin(json, NULL, '{');
		put_text(json, "label", function->full_label);
		TEXT(json, function, module);
		NUMBER(json, function, partial);
		put_number(json, "noisy", function_is_noise(function, noise_floor_ns));
		NUMBER(json, &function->times, calls);
		put_times(json, &function->times);
		put_number(json, "p50_ns", function_percentile(function, 50));
		put_number(json, "p99_ns", function_percentile(function, 99));
		NUMBER(json, function, max_ns);
		put_buckets(json, &function->histogram);
		end(json, '}');
	}
	end(json, ']');
	free(on_tree);
}

/* Most values are 0 on most paths, so they are listed as path, share, path, ... */
static void put_value(struct json *json, const struct paths *paths, const struct value *value)
{
	struct column column = paths_column(paths, value);

	begin(json, NULL, '{');
	TEXT(json, value, name);
	TEXT(json, value, unit);
	begin(json, "pairs", '[');
	for (size_t i = 0; i < paths->list.count; i++) {
		if (column.own[i]) {
			put_number(json, NULL, i);
			put_number(json, NULL, column.own[i]);
		}
	}
	end(json, ']');
	end(json, '}');
	free(column.own);
}

static void put_tree(struct json *json, struct profile *profile)
{
	struct paths *paths = paths_new(profile);
	struct frame frame;
	struct path path;

	begin(json, "frames", '[');
	vec_for_each(frame, &paths->frames)
		put_plain(json, NULL, frame.name);
	end(json, ']');

	begin(json, "paths", '{');
	begin(json, "parent", '[');
	vec_for_each(path, &paths->list) {
		put_key(json, NULL);
		fprintf(json->out, "%lld", path.parent == NO_PARENT ? -1LL : path.parent);
	}
	end(json, ']');
	begin(json, "frame", '[');
	vec_for_each(path, &paths->list)
		put_number(json, NULL, path.frame);
	end(json, ']');
	end(json, '}');

	begin(json, "values", '[');
	for (const struct value *value = value_list(profile); value->name; value++) {
		if (value->additive)
			put_value(json, paths, value);
	}
	end(json, ']');
	paths_free(paths);
}

/* As a string, since a script's numbers have only 53 bits. */
static void put_metric(struct json *json, const struct metric *metric)
{
	put_text(json, "name", metric->flat_name);
	TEXT(json, metric, kind);
	TEXT(json, metric, unit);
	TEXT(json, metric, group);
	TEXT(json, metric, help);
	put_key(json, "value");
	fprintf(json->out, "\"%s%llu\"", metric->negative ? "-" : "", metric->value);
	put_number(json, "loss", metric_is_loss(metric) && metric->value);
	put_buckets(json, &metric->histogram);
}

static void put_task(struct json *json, const struct task *task)
{
	TEXT(json, task, name);
	NUMBER(json, task, pid);
	NUMBER(json, task, exited);
	NUMBER(json, task, calls);
	NUMBER(json, task, cpu_ns);
	NUMBER(json, task, sleep_ns);
	NUMBER(json, task, wait_ns);
	NUMBER(json, task, irq_ns);
	NUMBER(json, task, overhead_ns);
	NUMBER(json, task, max_depth);
	NUMBER(json, task, max_stack_bytes);
}

static void put_slow_call(struct json *json, const struct slow_call *call)
{
	put_text(json, "label", call->function ? call->function->full_label : "?");
	TEXT(json, call, name);
	NUMBER(json, call, pid);
	NUMBER(json, call, wall_ns);
	put_times(json, &call->times);
	if (call->node)
		put_number(json, "path", call->node->index);
}

static void put_inflight(struct json *json, const struct inflight *call)
{
	put_text(json, "label", call->function ? call->function->full_label : "?");
	TEXT(json, call, name);
	TEXT(json, call, state);
	NUMBER(json, call, pid);
	NUMBER(json, call, depth);
	NUMBER(json, call, elapsed_ns);
}

static void put_rule(struct json *json, const struct rule *rule)
{
	TEXT(json, rule, list);
	TEXT(json, rule, text);
}

static void put_setting(struct json *json, const struct setting *setting)
{
	TEXT(json, setting, name);
	TEXT(json, setting, value);
}

static void put_skipped(struct json *json, const struct skipped *skipped)
{
	TEXT(json, skipped, name);
	TEXT(json, skipped, module);
	TEXT(json, skipped, reason);
}

static void put_profile(struct json *json, struct profile *profile)
{
	begin(json, NULL, '{');
	begin(json, "system", '{');
	TEXT(json, &profile->system, host);
	TEXT(json, &profile->system, release);
	TEXT(json, &profile->system, machine);
	NUMBER(json, &profile->system, cpus);
	put_number(json, "elapsed_ns", profile_elapsed_ns(profile));
	put_number(json, "overhead_ns", profile_number(profile, "overhead_ns"));
	end(json, '}');

	put_functions(json, profile);
	put_tree(json, profile);
	LIST(json, "metrics", &profile->metrics, put_metric);
	LIST(json, "tasks", &profile->tasks, put_task);
	LIST(json, "slow", &profile->slow_calls, put_slow_call);
	LIST(json, "inflight", &profile->inflight, put_inflight);
	LIST(json, "rules", &profile->rules, put_rule);
	LIST(json, "settings", &profile->settings, put_setting);
	LIST(json, "skipped", &profile->skipped, put_skipped);
	end(json, '}');
}

void page_data_write(FILE *out, const char *title, struct profile *const *profiles,
		     size_t count)
{
	struct json json = { out };

	begin(&json, NULL, '{');
	put_text(&json, "title", title);
	begin(&json, "profiles", '[');
	for (size_t i = 0; i < count; i++)
		put_profile(&json, profiles[i]);
	end(&json, ']');
	end(&json, '}');
}
