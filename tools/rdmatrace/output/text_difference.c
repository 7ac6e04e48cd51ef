// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/difference.h"
#include "output/safe.h"
#include "output/tables.h"
#include "output/text.h"
#include "output/verdict.h"

#define COMPARISON_COLUMNS	"2>count|2>after|>mean|>after|>change|1>p99|1>after|verdict"
#define GROUPS_LISTED		10

static struct operation_name name_of(const struct difference *difference,
				     const struct operation_change *operation)
{
	const struct group *first = difference->operations->before ?: difference->operations->after;
	bool mixed = false;

	for (unsigned int i = 0; i < difference->count; i++) {
		const struct operation_change *other = &difference->operations[i];

		mixed |= (other->before ?: other->after)->key.number != first->key.number;
	}
	return operation_name(operation->before ?: operation->after, mixed);
}

static s64 typical(const struct latency_figures *figures, bool by_median)
{
	return by_median ? figures->p50_ns : figures->mean_ns;
}

static void add_movement(struct phrase *phrase, const struct comparison *comparison, bool by_median)
{
	phrase_add(phrase, "%s -> %s",
		   format_duration(typical(&comparison->before, by_median)).text,
		   format_duration(typical(&comparison->after, by_median)).text);
}

static void explain(struct phrase *phrase, const struct difference *difference)
{
	const struct operation_change *operation = difference->operations;
	const struct comparison *whole = &operation->latency, *part;

	if (operation->leading_stage != STAGE_COUNT)
		phrase_add(phrase, "in %s: ", stage_name(operation->leading_stage));
	phrase_add(phrase, "the %s %s went ", whole->by_median ? "median" : "mean",
		   name_of(difference, operation).text);
	add_movement(phrase, whole, whole->by_median);
	if (operation->leading_stage == STAGE_COUNT) {
		phrase_add(phrase, "; no one stage that both traces show explains it");
		return;
	}
	part = &operation->stages[operation->leading_stage];
	phrase_add(phrase, ", and that stage ");
	add_movement(phrase, part, whole->by_median);
}

static void add_count_change(struct phrase *phrase, const char *what, u64 before, u64 after)
{
	if (before != after)
		phrase_add(phrase, ". %s went %s -> %s", what, format_count(before).text,
			   format_count(after).text);
}

static void print_verdict(FILE *out, const struct difference *difference)
{
	const struct tally *before = &difference->before->statistics.total;
	const struct tally *after = &difference->after->statistics.total;
	enum style style = STYLE_STRONG;
	const char *word = "UNKNOWN";
	struct phrase text = {};

	if (is_real_change(difference->change)) {
		word = difference->change == CHANGE_SLOWER ? "SLOWER" : "FASTER";
		style = difference->change == CHANGE_SLOWER ? STYLE_WARNING : STYLE_GOOD;
		explain(&text, difference);
	} else if (difference->change == CHANGE_NOISE) {
		word = "SAME";
		if (is_real_change(difference->operations->latency.change))
			phrase_add(&text, "latency: within noise, but for operations that took "
				   "little time");
		else
			phrase_add(&text, "latency: every operation's difference is within noise");
	} else {
		phrase_add(&text, "too few samples: no operation has %d timed requests in both",
			   SAMPLES_MIN);
	}
	/* A few ruinous requests move no percentile, and must not pass unseen. */
	add_count_change(&text, "Failed requests", before->errors, after->errors);
	add_count_change(&text, "Pending requests", before->pending, after->pending);
	add_count_change(&text, "Retransmissions", before->retransmits, after->retransmits);
	if (difference->before->partial || difference->after->partial)
		phrase_add(&text, ". PARTIAL: not all could be read");
	print_styled(out, style, "%s ", word);
	print_wrapped(out, strlen(word) + 1, escaped(text.text).text);
}

static void print_run(FILE *out, const char *label, const struct summary *summary)
{
	const struct tally *total = &summary->statistics.total;

	print_field(out, label, "%s: %s completed, %s failed, %s pending, %s resent; max %s",
		    safe(session_source(summary->session, 0)->info->name).text,
		    format_count(total->completed).text, format_count(total->errors).text,
		    format_count(total->pending).text, format_count(total->retransmits).text,
		    format_duration(histogram_max(&total->latency)).text);
}

static void add_comparison(struct text_table *table, const struct comparison *comparison)
{
	static const char *const words[] = {
		[CHANGE_NOISE] = "within noise",
		[CHANGE_SLOWER] = "slower",
		[CHANGE_FASTER] = "faster",
		[CHANGE_TOO_FEW] = "too few",
		[CHANGE_ONLY_BEFORE] = "only before",
		[CHANGE_ONLY_AFTER] = "only after",
	};
	s64 delta = time_between(comparison->before.mean_ns, comparison->after.mean_ns);
	struct phrase text = {};

	table_number(table, comparison->before.count);
	table_number(table, comparison->after.count);
	table_duration(table, comparison->before.mean_ns);
	table_duration(table, comparison->after.mean_ns);
	phrase_add(&text, "%s%s", delta > 0 ? "+" : "", format_duration(delta).text);
	table_text(table, text.text);
	table_duration(table, comparison->before.p99_ns);
	table_duration(table, comparison->after.p99_ns);

	*text.text = '\0';
	phrase_add(&text, "%s", words[comparison->change]);
	if (comparison->by_median) {
		phrase_add(&text, " by p50: ");
		add_movement(&text, comparison, true);
	}
	table_text(table, text.text);
}

static double movement(const struct comparison *comparison)
{
	return known(comparison->delta_ns) ? fabs((double)comparison->delta_ns) : -1;
}

/* Of the stages not @done: the one that explains the change, or else moved furthest. */
static enum stage next_stage(const struct operation_change *operation, u64 done)
{
	const struct comparison *stages = operation->stages;
	enum stage next = STAGE_COUNT;

	if (!done && operation->leading_stage != STAGE_COUNT)
		return operation->leading_stage;
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		if (done & BIT(stage) || !was_seen(&stages[stage]))
			continue;
		if (next == STAGE_COUNT || movement(&stages[stage]) > movement(&stages[next]))
			next = stage;
	}
	return next;
}

static void add_stages(struct text_table *table, const struct operation_change *operation)
{
	enum stage stage;
	char name[32];

	for (u64 done = 0; (stage = next_stage(operation, done)) != STAGE_COUNT;
	     done |= BIT(stage)) {
		snprintf(name, sizeof(name), "  %s", stage_name(stage));
		table_text(table, name);
		add_comparison(table, &operation->stages[stage]);
	}
}

static void print_groups(FILE *out, const struct difference *difference, bool all)
{
	unsigned int listed = all ? difference->group_count :
				    min64(difference->group_count, GROUPS_LISTED);
	const char *key = group_by_name(difference->after->statistics.by);
	struct text_table table = {};

	table_columns(&table, key);
	table_columns(&table, ">lost|" COMPARISON_COLUMNS);
	for (unsigned int i = 0; i < listed; i++) {
		const struct group_change *group = &difference->groups[i];

		table_name(&table, *group->name ? group->name : "(unknown)");
		table_duration(&table, group->lost_ns);
		add_comparison(&table, &group->latency);
	}
	print_title(out, "By %s", key);
	table_print_fitted(&table, out);
	if (listed < difference->group_count)
		fprintf(out, "and %s that lost less: see --all\n",
			format_count(difference->group_count - listed).text);
}

void text_write_difference(FILE *out, const struct difference *difference, bool all)
{
	struct text_table table = {};

	print_verdict(out, difference);
	print_run(out, "Before", difference->before);
	print_run(out, "After", difference->after);
	if (difference->group_count)
		print_groups(out, difference, all);
	if (!difference->count)
		return;

	table_columns(&table, "op, stage|" COMPARISON_COLUMNS);
	for (unsigned int i = 0; i < difference->count; i++) {
		const struct operation_change *operation = &difference->operations[i];

		table_text(&table, name_of(difference, operation).text);
		add_comparison(&table, &operation->latency);
		if (was_tested(&operation->latency))
			add_stages(&table, operation);
	}
	fputc('\n', out);
	table_print_fitted(&table, out);
}
