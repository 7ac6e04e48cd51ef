// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/html.h"
#include "output/tables.h"
#include "output/words.h"

#define SHARE_ROWS_MAX	6

static double percent(s64 part, s64 whole)
{
	return part > 0 && whole > 0 ? fmin(100 * (double)part / (double)whole, 100) : 0;
}

static void draw_segment(FILE *out, enum stage stage, s64 ns, double from, double width,
			 const char *label)
{
	fprintf(out, "<span class=\"%s\" style=\"margin-left:%.2f%%;width:%.2f%%\"",
		stage_name(stage), from, width);
	fprintf(out, " title=\"%s: %s\">%s</span>", stage_name(stage), format_duration(ns).text,
		label);
}

static void draw_shares(FILE *out, const struct group *operation, bool with_protocol)
{
	const struct tally *tally = &operation->tally;

	fputs("<div class=\"row\"><span>", out);
	html_text(out, operation_name(operation, with_protocol).text);
	fprintf(out, "</span><span>%s &times; %s</span><span class=\"bar\">",
		format_count(tally->latency.count).text,
		format_duration(histogram_mean(&tally->latency)).text);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		double share = percent(tally->stage_sum_ns[stage], tally->latency.sum);
		struct phrase label = {};

		if (share >= 20)
			phrase_add(&label, "%s ", stage_name(stage));
		if (share >= 6)
			phrase_add(&label, "%.0f%%", share);
		if (share > 0)
			draw_segment(out, stage,
				     tally->stage_sum_ns[stage] / (s64)tally->latency.count, 0,
				     share, label.text);
	}
	fputs("</span></div>\n", out);
}

void html_stage_shares(FILE *out, const struct statistics *statistics)
{
	unsigned int rows[PROTOCOL_COUNT] = {};

	for_each_group(operation, statistics->operations) {
		const struct histogram *latency = &operation->tally.latency;

		/* The busiest few, and any other that took real time. */
		if (latency->sum > 0 && (rows[operation->key.number]++ < SHARE_ROWS_MAX ||
					 percent(latency->sum, statistics->total.latency.sum) >= 5))
			draw_shares(out, operation, mixes_protocols(statistics));
	}
	fputs("<p class=\"legend\">", out);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		if (statistics->total.stage_sum_ns[stage] > 0)
			fprintf(out, "<span title=\"%s\"><i class=\"%s\"></i>%s</span>",
				stage_meaning(stage), stage_name(stage), stage_name(stage));
	}
	fputs("</p>\n", out);
}

void html_span_bar(FILE *out, const struct request *request, s64 scale_ns)
{
	fputs("<span class=\"bar\">", out);
	for (const struct span *span = request->spans; span < request->spans + request->span_count;
	     span++) {
		double width = percent(span->ns, scale_ns);

		draw_segment(out, span->stage, span->ns, 0, width,
			     width >= 20 ? stage_name(span->stage) : "");
	}
	fputs("</span>", out);
}

void html_waterfall(FILE *out, const struct request *request)
{
	s64 total = request_duration(request);
	double from = 0;

	for (const struct span *span = request->spans; span < request->spans + request->span_count;
	     span++) {
		fprintf(out,
			"<div class=\"row\"><span>%s</span><span>%s</span><span class=\"bar\">",
			stage_name(span->stage), format_duration(span->ns).text);
		draw_segment(out, span->stage, span->ns, fmin(from, 99.8), percent(span->ns, total),
			     "");
		fputs("</span></div>\n", out);
		from += percent(span->ns, total);
	}
}
