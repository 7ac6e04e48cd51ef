// SPDX-License-Identifier: GPL-2.0
/*
 * The charts over time, stacked on one time axis. Zooming needs no script: each
 * link of the strip above them targets an empty box in their scrolling frame.
 * The style sheet widens the charts while such a box is the target, and the
 * browser scrolls to it. Marks and text have their x as a percentage, and areas
 * are in a stretched SVG, so both follow the width.
 */
#include <math.h>

#include "output/charts.h"
#include "output/html.h"

/* In pixels. */
#define LATENCY_HEIGHT	150
#define RATE_HEIGHT	64
#define SERIES_HEIGHT	32
#define LANE_HEIGHT	20

#define MARKS_MAX	400
#define TICKS_IN_VIEW	8
#define ROWS_PER_DECADE	6
#define DECADES_MAX	18
#define SHADES		6
#define SERIES_PLOTTED	12

static const unsigned int zooms[] = { 1, 4, 16 };

struct plot {
	FILE *out;
	const struct summary *summary;
	s64 start, end;
	double low, high;		/* powers of ten, of nanoseconds */
	struct statistics columns;
};

/* From 0 to 100. */
static double plot_x(const struct plot *plot, s64 time)
{
	double share = ((double)time - (double)plot->start) /
		       ((double)plot->end - (double)plot->start);

	return 100 * fmin(fmax(share, 0), 1);
}

static double latency_y(const struct plot *plot, s64 ns)
{
	double power = fmax(log10(fmax((double)ns, 1)), plot->low);

	return LATENCY_HEIGHT * (plot->high - power) / (plot->high - plot->low);
}

/* With --since and --until, the plot shows only that part. */
static struct plot lay_out(FILE *out, const struct summary *summary)
{
	const struct histogram *latency = &summary->statistics.total.latency;
	struct plot plot = {
		.out = out,
		.summary = summary,
		.low = floor(log10(fmax((double)latency->min, 100))),
		.high = ceil(log10(fmax((double)latency->max, 1000))),
		.columns = chart_intervals(summary),
	};

	filter_window(&summary->filter, summary->session, &plot.start, &plot.end);
	plot.end = max64(plot.end, add_saturating(plot.start, NSEC_PER_USEC));
	plot.high = fmin(fmax(plot.high, plot.low + 1), DECADES_MAX);
	plot.low = fmin(plot.low, plot.high - 1);
	return plot;
}

/* Rounds 1, 2 and 5 seconds apart, and beyond that as a clock does. */
static s64 tick_step(s64 least)
{
	static const s64 seconds[] = { 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400 };
	s64 step = NSEC_PER_USEC;

	for (size_t i = 0; least > 20 * NSEC_PER_SEC && i < ARRAY_SIZE(seconds); i++) {
		if (seconds[i] * NSEC_PER_SEC >= least)
			return seconds[i] * NSEC_PER_SEC;
	}
	for (unsigned int i = 0; step < least; i++)
		step = max64(step, round_bound(i));
	return step;
}

static void draw_ticks(const struct plot *plot, unsigned int zoom)
{
	const struct session *session = plot->summary->session;
	s64 step = tick_step(time_between(plot->start, plot->end) / TICKS_IN_VIEW / zoom);
	int decimals = (int)fmax(ceil(9 - log10((double)step) - 1e-9), 0);
	s64 clock = max64(wall_time_ns(session, plot->start), -1);
	s64 past = (clock < 0 ? plot->start : clock) % step;

	fprintf(plot->out, "<g class=\"ticks%u\">\n", zoom);
	for (s64 time = add_saturating(plot->start, step - max64(past, 0)); time < plot->end;
	     time = add_saturating(time, step)) {
		double x = plot_x(plot, time);
		struct quantity label = format_time(session, time, decimals);

		fprintf(plot->out, "<line x1=\"%.3f%%\" x2=\"%.3f%%\" y1=\"16\" y2=\"100%%\"/>", x, x);
		fprintf(plot->out, "<text x=\"%.3f%%\" y=\"12\">%s</text>", x, label.text);
		fprintf(plot->out, "<text x=\"%.3f%%\" y=\"100%%\" dy=\"14\">%s</text>\n", x,
			label.text);
	}
	fputs("</g>\n", plot->out);
}

/* Leaves its axis open, for the labels. */
static void begin_chart(const struct plot *plot, const char *id, const char *title, int height)
{
	fprintf(plot->out, "<h3 class=\"%s\">", id);
	html_text(plot->out, title);
	fprintf(plot->out, "</h3><div class=\"chart\" style=\"height:%dpx\"><svg class=\"axis\">",
		height);
}

static void begin_marks(const struct plot *plot)
{
	fputs("</svg><svg class=\"plot\">\n", plot->out);
}

/* What follows has both x and y from 0 to 100. */
static void begin_area(const struct plot *plot)
{
	fputs("</svg><svg class=\"plot\" viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">\n",
	      plot->out);
}

static void end_chart(const struct plot *plot)
{
	fputs("</svg></div>\n", plot->out);
}

static void label_axis(const struct plot *plot, double y, const char *text)
{
	fprintf(plot->out, "<text x=\"100%%\" dx=\"-4\" y=\"%.0f\">%s</text>", y + 4, text);
}

static void label_latencies(const struct plot *plot)
{
	for (int power = (int)plot->low; power <= (int)plot->high; power++)
		label_axis(plot, latency_y(plot, round_bound(3 * power)),
			   format_round_duration(round_bound(3 * power)).text);
}

static bool is_marked(const struct summary *summary, unsigned int index)
{
	return index < HTML_FINDINGS_MAX && known(summary->findings[index].time_ns) &&
	       summary->findings[index].severity >= SEVERITY_WARNING;
}

static void draw_incident(const struct plot *plot, const struct finding *finding, unsigned int lane,
			  bool labelled)
{
	double x = plot_x(plot, finding->time_ns), y = lane * LANE_HEIGHT - 4;
	double end = plot_x(plot, known(finding->end_ns) ? finding->end_ns : plot->end);

	fprintf(plot->out, "<a class=\"%s\" href=\"#finding-%u\">", severity_name(finding->severity),
		finding->id);
	fprintf(plot->out,
		"<rect class=\"incident\" x=\"%.3f%%\" y=\"%.0f\" width=\"%.3f%%\" height=\"4\"/>", x,
		y, fmax(end - x, 0.2));
	if (labelled)
		fprintf(plot->out, "<text class=\"incident\" x=\"%.3f%%\" y=\"%.0f\"%s>%s</text>", x,
			y - 3, x > 85 ? " text-anchor=\"end\"" : "", finding_kind_name(finding->kind));
	fputs("</a>\n", plot->out);
}

/* A lane for each kind. */
static void draw_incidents(const struct plot *plot)
{
	const struct summary *summary = plot->summary;
	unsigned int lanes[FINDING_KINDS] = {}, lane_count = 0, labelled = 0;

	for (unsigned int i = 0; i < summary->finding_count; i++) {
		if (is_marked(summary, i) && !lanes[summary->findings[i].kind])
			lanes[summary->findings[i].kind] = ++lane_count;
	}
	if (!lane_count)
		return;
	begin_chart(plot, "incidents", "Findings", (int)lane_count * LANE_HEIGHT);
	begin_marks(plot);
	for (unsigned int i = 0; i < summary->finding_count; i++) {
		unsigned int lane = lanes[summary->findings[i].kind];

		if (!is_marked(summary, i))
			continue;
		draw_incident(plot, &summary->findings[i], lane, lane > labelled);
		labelled = max64(labelled, lane);
	}
	end_chart(plot);
}

static void draw_mark(const struct plot *plot, const struct group *interval, s64 length)
{
	const struct tally *tally = &interval->tally;
	s64 median = histogram_percentile(&tally->latency, 50);
	s64 max = histogram_max(&tally->latency);
	double x = plot_x(plot, add_saturating(interval->key.number, length / 2));
	FILE *out = plot->out;

	fprintf(out, "<g><title>%s: %s done, %s failed, %s pending; p50 %s, max %s</title>",
		format_time(plot->summary->session, interval->key.number, 6).text,
		format_count(tally->completed).text, format_count(tally->errors).text,
		format_count(tally->pending).text, format_duration(median).text,
		format_duration(max).text);
	if (tally->latency.count > 1)
		fprintf(out, "<circle class=\"peak\" cx=\"%.2f%%\" cy=\"%.1f\" r=\"1.6\"/>", x,
			latency_y(plot, max));
	if (tally->latency.count)
		fprintf(out, "<circle class=\"median\" cx=\"%.2f%%\" cy=\"%.1f\" r=\"2\"/>", x,
			latency_y(plot, median));
	if (tally->errors || tally->pending)
		fprintf(out, "<text class=\"trouble\" x=\"%.2f%%\" y=\"8\">&#9660;</text>", x);
	fputs("</g>\n", out);
}

static void draw_latency(const struct plot *plot)
{
	const struct statistics *fine = &plot->summary->statistics;
	s64 least = table_count(&fine->intervals) <= MARKS_MAX ? 0 :
		    time_between(plot->start, plot->end) / (MARKS_MAX - 2);
	struct statistics marks = statistics_wider_intervals(fine, least);
	struct phrase title = {};

	if (table_count(&marks.intervals) >= fine->total.completed + fine->total.pending)
		phrase_add(&title, "Latency: ● a request, at its start; ▼ one that");
	else
		phrase_add(&title, "Latency of the requests begun in each %s: ● median, ○ slowest; ▼ some",
			   format_duration(marks.interval_ns).text);
	phrase_add(&title, " failed or never ended");
	begin_chart(plot, "latency", title.text, LATENCY_HEIGHT);
	label_latencies(plot);
	begin_marks(plot);
	for (int power = (int)plot->low; power <= (int)plot->high; power++) {
		double y = latency_y(plot, round_bound(3 * power));

		fprintf(plot->out, "<line x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>", y, y);
	}
	for_each_group(interval, marks.intervals)
		draw_mark(plot, interval, marks.interval_ns);
	end_chart(plot);
	statistics_clear(&marks);
}

/* A rectangle, as part of a path. @bottom and @top are from 0 to 1. */
static void draw_box(const struct plot *plot, s64 from, s64 to, double bottom, double top)
{
	double left = plot_x(plot, from);

	if (top > bottom && to >= plot->start)
		fprintf(plot->out, "M%.3f %.1fV%.1fH%.3fV%.1fz", left, 100 * (1 - bottom),
			100 * (1 - top), fmax(plot_x(plot, to), left + 0.05), 100 * (1 - bottom));
}

static void draw_column(const struct plot *plot, const struct group *column, double bottom,
			double top)
{
	draw_box(plot, column->key.number,
		 add_saturating(column->key.number, plot->columns.interval_ns), bottom, top);
}

/* The requests of @column in @row of the heat map, counted from below. */
static u64 heat(const struct plot *plot, const struct group *column, unsigned int row)
{
	const struct histogram *latency = &column->tally.latency;
	double power = plot->low + (double)row / ROWS_PER_DECADE;

	return histogram_count_to(latency, (s64)pow(10, power + 1.0 / ROWS_PER_DECADE)) -
	       (row ? histogram_count_to(latency, (s64)pow(10, power)) : 0);
}

/* Shades go by the logarithm, or a rare slow request would not show. */
static void draw_heat_map(const struct plot *plot)
{
	unsigned int rows = (unsigned int)(plot->high - plot->low) * ROWS_PER_DECADE;
	struct phrase title = {};
	u64 most = 1;

	for_each_group(column, plot->columns.intervals) {
		for (unsigned int row = 0; row < rows; row++)
			most = max64((s64)most, (s64)heat(plot, column, row));
	}
	phrase_add(&title, "Heat map of latency: from 1 request to %s, the strongest colour, in %s",
		   format_count(most).text, format_duration(plot->columns.interval_ns).text);
	begin_chart(plot, "heat-map", title.text, LATENCY_HEIGHT);
	label_latencies(plot);
	begin_area(plot);
	for (int shade = 0; shade < SHADES; shade++) {
		fprintf(plot->out, "<path class=\"area\" opacity=\"%.2f\" d=\"",
			(shade + 1.5) / (SHADES + 0.5));
		for_each_group(column, plot->columns.intervals) {
			for (unsigned int row = 0; row < rows; row++) {
				u64 count = heat(plot, column, row);

				if (count && shade == (int)(SHADES * log((double)count) /
							    log((double)most + 1)))
					draw_column(plot, column, (double)row / rows,
						    (row + 1.0) / rows);
			}
		}
		fputs("\"/>\n", plot->out);
	}
	end_chart(plot);
}

static s64 requests_begun(const struct tally *tally)
{
	return (s64)(tally->completed + tally->pending);
}

static s64 requests_failed(const struct tally *tally)
{
	return (s64)tally->errors;
}

static s64 bytes_moved(const struct tally *tally)
{
	return max64(tally->bytes, 0);
}

static s64 highest(const struct plot *plot, s64 (*amount)(const struct tally *tally))
{
	s64 most = 0;

	for_each_group(column, plot->columns.intervals)
		most = max64(most, amount(&column->tally));
	return most;
}

static void draw_columns(const struct plot *plot, const char *class,
			 s64 (*amount)(const struct tally *tally), s64 most)
{
	fprintf(plot->out, "<path class=\"%s\" d=\"", class);
	for_each_group(column, plot->columns.intervals) {
		if (amount(&column->tally))
			draw_column(plot, column, 0,
				    fmax((double)amount(&column->tally) / (double)most, 0.02));
	}
	fputs("\"/>\n", plot->out);
}

static struct quantity format_level(double level)
{
	struct quantity out;

	if (level >= 100)
		return format_count((u64)fmin(level + 0.5, 1e18));
	snprintf(out.text, sizeof(out.text), "%.3g", level);
	return out;
}

static void draw_rates(const struct plot *plot)
{
	s64 requests = highest(plot, requests_begun), bytes = highest(plot, bytes_moved);

	begin_chart(plot, "rate", "Requests begun per second; in red, those that failed", RATE_HEIGHT);
	label_axis(plot, 0, format_level(chart_rate(&plot->columns, requests)).text);
	label_axis(plot, RATE_HEIGHT, "0");
	begin_area(plot);
	draw_columns(plot, "area", requests_begun, requests);
	draw_columns(plot, "trouble", requests_failed, requests);
	end_chart(plot);
	if (!bytes)
		return;
	begin_chart(plot, "throughput", "Throughput per second", RATE_HEIGHT);
	label_axis(plot, 0, format_bytes((s64)fmin(chart_rate(&plot->columns, bytes), 1e18)).text);
	label_axis(plot, RATE_HEIGHT, "0");
	begin_area(plot);
	draw_columns(plot, "area", bytes_moved, bytes);
	end_chart(plot);
}

static void draw_series(const struct plot *plot, const struct series *series)
{
	const struct series_point *point, *end = series->points + series->count;
	struct phrase top = {};
	double most = 0;

	for (point = series->points; point < end; point++)
		most = fmax(most, series_level(series, point));
	phrase_add(&top, "%s%s", format_level(most).text, series_unit(series));
	begin_chart(plot, "counter", series_name(plot->summary->session, series).text, SERIES_HEIGHT);
	label_axis(plot, 0, top.text);
	begin_area(plot);
	fputs("<path class=\"area\" d=\"", plot->out);
	for (point = series->points; most > 0 && point < end; point++) {
		s64 until = point->time_ns;

		if (series_is_state(series))
			until = point + 1 < end ? point[1].since_ns : plot->end;
		draw_box(plot, point->since_ns, until, 0, series_level(series, point) / most);
	}
	fputs("\"/>\n", plot->out);
	end_chart(plot);
}

/* The counters that rose least come first: errors are far fewer than packets. */
static void draw_counters(const struct plot *plot)
{
	const struct series *series, *chosen[SERIES_PLOTTED + 1];
	unsigned int count = 0;

	table_for_each(series, &plot->summary->measurements.all, entry) {
		unsigned int at = count;

		if (!series_is_worth_plotting(series))
			continue;
		for (; at && (series->total.name ? series->total.value : 0) <
			     (chosen[at - 1]->total.name ? chosen[at - 1]->total.value : 0); at--)
			chosen[at] = chosen[at - 1];
		chosen[at] = series;
		count += count < SERIES_PLOTTED;
	}
	for (unsigned int i = 0; i < count; i++)
		draw_series(plot, chosen[i]);
}

static void draw_zoom_links(const struct plot *plot, unsigned int zoom)
{
	s64 length = time_between(plot->start, plot->end) / zoom;

	fputs("<nav>", plot->out);
	for (unsigned int part = 0; part < zoom; part++)
		fprintf(plot->out, "<a href=\"#zoom-%u-%u\" title=\"%s from %s\">%s&times;%u</a>", zoom,
			part, format_duration(length).text,
			format_time(plot->summary->session, plot->start + part * length, 3).text,
			zoom > 1 ? "" : "Click a part below to zoom in, or here for ", zoom);
	fputs("</nav>\n", plot->out);
}

void html_timeline(FILE *out, const struct summary *summary)
{
	struct plot plot = lay_out(out, summary);

	for (size_t i = 0; i < ARRAY_SIZE(zooms); i++)
		draw_zoom_links(&plot, zooms[i]);
	fputs("<div class=\"frame\">\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(zooms); i++) {
		for (unsigned int part = 0; part < zooms[i]; part++)
			fprintf(out, "<i id=\"zoom-%u-%u\" class=\"zoom%u\" style=\"left:%u%%\"></i>",
				zooms[i], part, zooms[i], 100 * part);
	}
	fputs("\n<div class=\"charts\"><svg class=\"time\">\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(zooms); i++)
		draw_ticks(&plot, zooms[i]);
	fputs("</svg>\n", out);
	draw_incidents(&plot);
	if (table_count(&plot.columns.intervals)) {
		draw_latency(&plot);
		draw_heat_map(&plot);
		draw_rates(&plot);
	}
	draw_counters(&plot);
	fputs("</div></div>\n", out);
	statistics_clear(&plot.columns);
}
