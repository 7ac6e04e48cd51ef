// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/histogram.h"
#include "lib/units.h"
#include "model/job.h"
#include "output/ranks.h"

/* A larger job is drawn in blocks of neighbouring ranks, which mostly share a host. */
#define MATRIX_SIDE_MAX		32
/* In a smaller matrix the cells have room for their values. */
#define MATRIX_LABELLED_MAX	12

static struct quantity format_id(s64 number)
{
	struct quantity id;

	snprintf(id.text, sizeof(id.text), "%lld", number);
	return id;
}

static s64 caused_by(const struct rank *rank)
{
	return rank->holdups[HOLDUP_LATE].waited_ns + rank->holdups[HOLDUP_LINK].waited_ns;
}

static int costliest_first(const void *left, const void *right)
{
	const struct rank *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(caused_by(b), caused_by(a)) ?: compare(a->number, b->number);
}

unsigned int tabulate_ranks(struct text_table *table, const struct session *session,
			    unsigned int limit)
{
	const struct job *job = session_job(session);
	const struct rank **ranks = job_ranks(job);
	bool traced = job_peers_are_known(job);
	unsigned int count = 0;

	qsort(ranks, job->numbered, sizeof(void *), costliest_first);
	table_columns(table, ">rank|host|1>pid|>waited|>others waited: late|>slow link");
	for (unsigned int i = 0; i < job->numbered; i++) {
		if (!ranks[i]->pid || count++ >= limit)
			continue;
		table_text(table, format_id(ranks[i]->number).text);
		table_text(table, stand_in(SECRET_HOST, ranks[i]->host) ?: "-");
		table_text(table, format_id(ranks[i]->pid).text);
		table_duration(table, ranks[i]->waited_ns);
		table_duration(table, traced ? ranks[i]->holdups[HOLDUP_LATE].waited_ns : UNKNOWN);
		table_duration(table, traced ? ranks[i]->holdups[HOLDUP_LINK].waited_ns : UNKNOWN);
	}
	free(ranks);
	return count > limit ? count - limit : 0;
}

void json_write_ranks(struct json_document *document, const struct session *session)
{
	const struct job *job = session_job(session);
	const struct rank **ranks = job_ranks(job);
	bool traced = job_peers_are_known(job);

	json_begin_rows(document, "ranks");
	for (unsigned int i = 0; i < job->numbered; i++) {
		const struct rank *rank = ranks[i];
		json_object *row;

		if (!rank->pid)
			continue;
		row = json_new_object();
		json_set(row, "rank", json_number(rank->number));
		json_set(row, "job", json_word(stand_in(SECRET_JOB, rank->job)));
		json_set(row, "host", json_word(stand_in(SECRET_HOST, rank->host)));
		json_set(row, "pid", json_number(rank->pid));
		json_set(row, "waited_ns", json_number(rank->waited_ns));
		json_set(row, "late_ns",
			 json_number(traced ? rank->holdups[HOLDUP_LATE].waited_ns : UNKNOWN));
		json_set(row, "slow_link_ns",
			 json_number(traced ? rank->holdups[HOLDUP_LINK].waited_ns : UNKNOWN));
		json_row(document, row);
	}
	json_end_rows(document);
	free(ranks);
}

struct matrix {
	const struct rank **ranks;
	unsigned int count, block, side;
	s64 cells[MATRIX_SIDE_MAX][MATRIX_SIDE_MAX];	/* by sender, then receiver */
};

static struct quantity block_name(const struct matrix *matrix, unsigned int block)
{
	unsigned int first = block * matrix->block;
	unsigned int last = min64(first + matrix->block, matrix->count) - 1;
	struct quantity name = format_id(matrix->ranks[first]->number);

	if (last > first)
		snprintf(name.text, sizeof(name.text), "%lld-%lld", matrix->ranks[first]->number,
			 matrix->ranks[last]->number);
	return name;
}

static void write_matrix(FILE *out, const struct matrix *matrix, const char *id, const char *title,
			 struct quantity (*format)(s64))
{
	s64 most = 0;

	for (unsigned int from = 0; from < matrix->side; from++)
		for (unsigned int to = 0; to < matrix->side; to++)
			most = max64(most, matrix->cells[from][to]);
	if (!most)
		return;
	fprintf(out, "<h2 id=\"%s\">%s</h2>\n<p>From the rank of the row to that of the column. The darkest is %s.</p>\n",
		id, title, format(most).text);
	fputs("<div class=\"scroll\"><table class=\"matrix\">\n<tr><th></th>", out);
	for (unsigned int to = 0; to < matrix->side; to++)
		fprintf(out, "<th>%lld</th>", matrix->ranks[(size_t)to * matrix->block]->number);
	for (unsigned int from = 0; from < matrix->side; from++) {
		fprintf(out, "</tr>\n<tr><th>%s</th>", block_name(matrix, from).text);
		for (unsigned int to = 0; to < matrix->side; to++) {
			s64 value = matrix->cells[from][to];

			if (!value) {
				fputs("<td></td>", out);
				continue;
			}
			fprintf(out, "<td style=\"--heat:%.2f\" title=\"%s to %s: %s\">%s</td>",
				0.08 + 0.62 * (double)value / (double)most,
				block_name(matrix, from).text, block_name(matrix, to).text,
				format(value).text,
				matrix->side <= MATRIX_LABELLED_MAX ? format(value).text : "");
		}
	}
	fputs("</tr>\n</table></div>\n", out);
}

void html_rank_matrices(FILE *out, const struct session *session)
{
	const struct job *job = session_job(session);
	struct matrix bytes = { job_ranks(job), job->numbered }, waits;
	unsigned int *places = xzalloc((table_count(&job->ranks) + 1) * sizeof(*places));
	const struct rank_pair *pair;

	bytes.block = bytes.count / MATRIX_SIDE_MAX + (bytes.count % MATRIX_SIDE_MAX || !bytes.count);
	bytes.side = (bytes.count + bytes.block - 1) / bytes.block;
	waits = bytes;
	for (unsigned int i = 0; i < bytes.count; i++)
		places[bytes.ranks[i]->index] = i / bytes.block;
	table_for_each(pair, &job->pairs, entry) {
		unsigned int from = places[pair->from->index], to = places[pair->to->index];

		bytes.cells[from][to] = add_saturating(bytes.cells[from][to],
						       (s64)(pair->bytes & INT64_MAX));
		waits.cells[from][to] = add_saturating(waits.cells[from][to], pair->waited_ns);
	}
	if (job_peers_are_known(job)) {
		write_matrix(out, &bytes, "rank-bytes", "Bytes between ranks", format_bytes);
		write_matrix(out, &waits, "rank-waits", "Who kept whom waiting", format_duration);
	}
	free(places);
	free(bytes.ranks);
}
