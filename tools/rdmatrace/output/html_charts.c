// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/html.h"
#include "output/tables.h"
#include "output/words.h"

/* The timeline, in SVG units. */
#define CHART_WIDTH	1000
#define PLOT_LEFT	56.0
#define PLOT_RIGHT	980.0
#define PLOT_HEIGHT	190.0
#define AXIS_HEIGHT	26.0
#define LANE_HEIGHT	20.0
#define LETTER_WIDTH	7.0
#define TIME_TICKS_MAX	10

#define SHARE_ROWS_MAX	6

struct plot {
	s64 start, end;
	double low, high;		/* powers of ten, of nanoseconds */
	double top;
	/* The kinds of finding to mark, a lane for each. */
	unsigned int lanes[FINDING_KINDS], lane_count;
};

static double plot_x(const struct plot *plot, s64 time)
{
	double share = ((double)time - (double)plot->start) /
		       ((double)plot->end - (double)plot->start);

	return PLOT_LEFT + fmin(fmax(share, 0), 1) * (PLOT_RIGHT - PLOT_LEFT);
}

static double plot_y(const struct plot *plot, s64 ns)
{
	double power = fmax(log10(fmax((double)ns, 1)), plot->low);

	return plot->top + PLOT_HEIGHT * (plot->high - power) / (plot->high - plot->low);
}

static bool is_marked(const struct summary *summary, unsigned int index)
{
	return index < HTML_FINDINGS_MAX && known(summary->findings[index].time_ns) &&
	       summary->findings[index].severity >= SEVERITY_WARNING;
}

/* With --since and --until, the plot shows only that part. */
static struct plot lay_out(const struct summary *summary)
{
	const struct histogram *latency = &summary->statistics.total.latency;
	struct plot plot = {
		.low = floor(log10(fmax((double)latency->min, 100))),
		.high = ceil(log10(fmax((double)latency->max, 1000))),
	};

	filter_window(&summary->filter, summary->session, &plot.start, &plot.end);
	plot.end = max64(plot.end, add_saturating(plot.start, NSEC_PER_USEC));
	plot.high = fmin(fmax(plot.high, plot.low + 1), 18);
	plot.low = fmin(plot.low, plot.high - 1);
	for (unsigned int i = 0; i < summary->finding_count; i++) {
		if (is_marked(summary, i) && !plot.lanes[summary->findings[i].kind])
			plot.lanes[summary->findings[i].kind] = ++plot.lane_count;
	}
	plot.top = 10 + plot.lane_count * LANE_HEIGHT;
	return plot;
}

static void draw_time_axis(FILE *out, const struct plot *plot)
{
	double bottom = plot->top + PLOT_HEIGHT;
	s64 length = time_between(plot->start, plot->end), step = NSEC_PER_USEC;
	/* Long labels need more room. */
	s64 ticks = plot->end > 1000000 * NSEC_PER_SEC ? TIME_TICKS_MAX / 2 : TIME_TICKS_MAX;
	int decimals;

	for (unsigned int i = 0; length / step >= ticks; i++)
		step = max64(step, round_bound(i));
	decimals = (int)fmax(ceil(9 - log10((double)step) - 1e-9), 0);
	for (s64 tick = plot->start / step; tick <= plot->end / step; tick++) {
		double x = plot_x(plot, tick * step);

		if (tick * step < plot->start)
			continue;
		fprintf(out, "<path class=\"grid\" d=\"M%.1f %.1fV%.1f\"/>", x, plot->top,
			bottom + 4);
		fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">%.*f s</text>\n",
			x, bottom + 18, decimals, (double)(tick * step) / NSEC_PER_SEC);
	}
}

static void draw_latency_axis(FILE *out, const struct plot *plot)
{
	for (int power = (int)plot->low; power <= (int)plot->high; power++) {
		s64 ns = round_bound(3 * power);

		fprintf(out, "<path class=\"grid\" d=\"M%.1f %.1fH%.1f\"/>", PLOT_LEFT,
			plot_y(plot, ns), PLOT_RIGHT);
		fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
			PLOT_LEFT - 6, plot_y(plot, ns) + 4, format_round_duration(ns).text);
	}
}

static double incident_width(const struct plot *plot, const struct finding *finding)
{
	s64 end = known(finding->end_ns) ? finding->end_ns : plot->end;

	return fmax(plot_x(plot, end) - plot_x(plot, finding->time_ns), 2);
}

/* As one group, with the worst on top, so that overlaps don't darken the chart. */
static void draw_bands(FILE *out, const struct plot *plot, const struct summary *summary)
{
	fputs("<g class=\"bands\">\n", out);
	for (unsigned int i = summary->finding_count; i--;) {
		const struct finding *finding = &summary->findings[i];

		if (is_marked(summary, i))
			fprintf(out,
				"<path class=\"incident %s\" d=\"M%.1f %.1fv%.1fh%.1fv%.1fz\"/>\n",
				severity_name(finding->severity), plot_x(plot, finding->time_ns),
				plot->top, PLOT_HEIGHT, incident_width(plot, finding),
				-PLOT_HEIGHT);
	}
	fputs("</g>\n", out);
}

static void draw_incident(FILE *out, const struct plot *plot, const struct finding *finding,
			  bool labelled)
{
	const char *kind = finding_kind_name(finding->kind);
	double y = plot->lanes[finding->kind] * LANE_HEIGHT - 4;
	double x = plot_x(plot, finding->time_ns), width = incident_width(plot, finding);

	fprintf(out, "<a class=\"%s\" href=\"#finding-%u\">", severity_name(finding->severity),
		finding->id);
	fprintf(out, "<rect class=\"incident\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"3\"/>",
		x, y, width);
	if (labelled)
		fprintf(out, "<text class=\"incident\" x=\"%.1f\" y=\"%.1f\">%s</text>",
			fmin(x, CHART_WIDTH - LETTER_WIDTH * (double)strlen(kind)), y - 4, kind);
	fputs("</a>\n", out);
}

static void draw_interval(FILE *out, const struct plot *plot, const struct group *interval,
			  s64 length)
{
	const struct tally *tally = &interval->tally;
	s64 median = histogram_percentile(&tally->latency, 50);
	s64 max = histogram_max(&tally->latency);
	double x = plot_x(plot, add_saturating(interval->key.number, length / 2));

	fprintf(out, "<g><title>%s: %s done, %s failed, %s pending; p50 %s, max %s</title>",
		format_timestamp(interval->key.number).text, format_count(tally->completed).text,
		format_count(tally->errors).text, format_count(tally->pending).text,
		format_duration(median).text, format_duration(max).text);
	if (tally->latency.count > 1) {
		fprintf(out, "<path class=\"range\" d=\"M%.1f %.1fV%.1f\"/>", x,
			plot_y(plot, median), plot_y(plot, max));
		fprintf(out, "<circle class=\"peak\" cx=\"%.1f\" cy=\"%.1f\" r=\"1.6\"/>", x,
			plot_y(plot, max));
	}
	if (tally->latency.count)
		fprintf(out, "<circle class=\"median\" cx=\"%.1f\" cy=\"%.1f\" r=\"2\"/>", x,
			plot_y(plot, median));
	if (tally->errors || tally->pending)
		fprintf(out, "<path class=\"trouble\" d=\"M%.1f %.1fl-4 -8h8z\"/>", x,
			plot->top + 8);
	fputs("</g>\n", out);
}

void html_timeline(FILE *out, const struct summary *summary)
{
	const struct statistics *statistics = &summary->statistics;
	const struct tally *total = &statistics->total;
	struct plot plot = lay_out(summary);
	u64 labelled = 0;

	fputs("<div class=\"scroll\"><svg role=\"img\" aria-label=\"Latency over time\"", out);
	fprintf(out, " viewBox=\"0 0 %d %.0f\">\n", CHART_WIDTH,
		plot.top + PLOT_HEIGHT + AXIS_HEIGHT);
	draw_time_axis(out, &plot);
	draw_latency_axis(out, &plot);
	draw_bands(out, &plot, summary);
	for (unsigned int i = 0; i < summary->finding_count; i++) {
		const struct finding *finding = &summary->findings[i];

		if (!is_marked(summary, i))
			continue;
		draw_incident(out, &plot, finding, !(labelled & BIT(finding->kind)));
		labelled |= BIT(finding->kind);
	}
	for_each_group(interval, statistics->intervals)
		draw_interval(out, &plot, interval, statistics->interval_ns);
	fputs("</svg></div>\n<p>", out);
	if (HASH_COUNT(statistics->intervals) >= total->completed + total->pending)
		fputs("&#9679; a request, at its start; &#9660; one that", out);
	else
		fprintf(out, "Of the requests begun in each %s: %s",
			format_duration(statistics->interval_ns).text,
			"&#9679; median, &#9675; slowest; &#9660; some");
	fputs(" failed or never ended.</p>\n", out);
}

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
