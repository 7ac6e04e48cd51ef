// SPDX-License-Identifier: GPL-2.0
#include "analysis/difference.h"
#include "output/json.h"
#include "output/json_build.h"

static json_object *figures_json(const struct latency_figures *figures)
{
	json_object *object = json_new_object();

	json_set(object, "count", json_count(figures->count));
	json_set(object, "mean_ns", json_number(figures->mean_ns));
	json_set(object, "p50_ns", json_number(figures->p50_ns));
	json_set(object, "p99_ns", json_number(figures->p99_ns));
	json_set(object, "max_ns", json_number(figures->max_ns));
	return object;
}

static json_object *with_comparison(json_object *row, const struct comparison *comparison)
{
	json_set(row, "change", json_word(change_name(comparison->change)));
	json_set(row, "significant", json_flag(is_real_change(comparison->change)));
	json_set(row, "delta_ns", json_number(comparison->delta_ns));
	json_set(row, "basis", json_word(comparison->by_median ? "median" : "mean"));
	json_set(row, "p_value", json_decimal(comparison->p_value, "%.3g"));
	json_set(row, "before", figures_json(&comparison->before));
	json_set(row, "after", figures_json(&comparison->after));
	return row;
}

static json_object *leading_stage_json(const struct operation_change *operation)
{
	if (operation->leading_stage == STAGE_COUNT)
		return NULL;
	return json_word(stage_name(operation->leading_stage));
}

static json_object *with_counts(json_object *object, const struct tally *tally)
{
	json_set(object, "completed", json_count(tally->completed));
	json_set(object, "pending", json_count(tally->pending));
	json_set(object, "errors", json_count(tally->errors));
	json_set(object, "retransmits", json_count(tally->retransmits));
	return object;
}

static json_object *operation_json(const struct operation_change *operation)
{
	const struct group *either = operation->before ?: operation->after;
	json_object *row = json_new_object(), *stages = json_new_object();
	static const struct tally none;

	json_set(row, "protocol", json_word(protocol_name(either->key.number)));
	json_set(row, "op", json_word(either->key.name));
	json_set(row, "leading_stage", leading_stage_json(operation));
	with_comparison(row, &operation->latency);
	with_counts(json_object_object_get(row, "before"),
		    operation->before ? &operation->before->tally : &none);
	with_counts(json_object_object_get(row, "after"),
		    operation->after ? &operation->after->tally : &none);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		if (was_seen(&operation->stages[stage]))
			json_set(stages, stage_name(stage),
				 with_comparison(json_new_object(), &operation->stages[stage]));
	}
	json_set(row, "stages", stages);
	return row;
}

static json_object *group_json(const struct group_change *group)
{
	json_object *row = json_new_object();

	json_set(row, "key", *group->name ? json_name(group->name) : NULL);
	json_set(row, "lost_ns", json_number(group->lost_ns));
	with_comparison(row, &group->latency);
	with_counts(json_object_object_get(row, "before"), &group->before);
	with_counts(json_object_object_get(row, "after"), &group->after);
	return row;
}

static json_object *run_json(const struct summary *summary)
{
	json_object *run = json_new_object();

	json_set(run, "file", json_name(session_source(summary->session, 0)->info->name));
	json_set(run, "partial", json_flag(summary->partial));
	json_set(run, "events", json_count(summary->events));
	return with_counts(run, &summary->statistics.total);
}

void json_write_difference(FILE *out, const struct difference *difference)
{
	const struct operation_change *leading = difference->operations;
	bool changed = is_real_change(difference->change);
	struct json_document document = { .out = out };

	json_member(&document, "schema", json_count(JSON_SCHEMA));
	json_member(&document, "partial",
		    json_flag(difference->before->partial || difference->after->partial));
	json_member(&document, "change", json_word(change_name(difference->change)));
	json_member(&document, "leading_op", changed ? json_word(leading->after->key.name) : NULL);
	json_member(&document, "leading_stage", changed ? leading_stage_json(leading) : NULL);
	json_member(&document, "before", run_json(difference->before));
	json_member(&document, "after", run_json(difference->after));
	json_begin_rows(&document, "operations");
	for (unsigned int i = 0; i < difference->count; i++)
		json_row(&document, operation_json(&difference->operations[i]));
	json_end_rows(&document);
	json_member(&document, "by", json_word(group_by_name(difference->after->statistics.by)));
	json_begin_rows(&document, "groups");
	for (unsigned int i = 0; i < difference->group_count; i++)
		json_row(&document, group_json(&difference->groups[i]));
	json_end_rows(&document);
	json_end(&document);
}
