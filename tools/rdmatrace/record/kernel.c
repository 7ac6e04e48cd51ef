// SPDX-License-Identifier: GPL-2.0
/* Records the kernel from start to end. Nothing is decoded until it is over. */
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/safe.h"
#include "record/host/facts.h"
#include "record/process.h"
#include "record/record.h"
#include "record/review.h"
#include "record/spool/joiner.h"
#include "record/spool/spool.h"

/* A recorder that is killed loses at most this much. */
#define SYNC_EVERY	NSEC_PER_SEC

struct recorder {
	const struct record_options *options;
	struct tracer *tracer;
	struct spool spool;
	struct page_joiner joiner;
	void *page;
};

static void check_output(const struct record_options *options)
{
	struct stat status;

	if (lstat(options->output, &status))
		return;
	if (!S_ISREG(status.st_mode))
		die("%s is not a regular file; choose another name with -o", options->output);
	if (!options->force)
		die("%s exists; choose another name with -o, or replace it with --force",
		    options->output);
}

/* Returns the most pages that one CPU had. No CPU can keep the others waiting. */
static u64 drain(struct recorder *recorder)
{
	struct live_pages *pages = recorder->tracer->pages;
	u64 most = 0;

	if (spool_journal_overwritten(&recorder->spool) &&
	    spool_move_aside(&recorder->spool, recorder->options->output))
		facts_write(recorder->tracer);
	for (unsigned int cpu = 0; cpu < pages->cpu_count; cpu++) {
		u64 count = 0;

		while (count <= pages->pages_per_cpu &&
		       live_pages_read(pages, cpu, recorder->page)) {
			joiner_add(&recorder->joiner, cpu, recorder->page);
			count++;
		}
		most = max64(most, count);
	}
	return most;
}

/* False if it had to stop early. */
static bool run(struct recorder *recorder, struct workload *workload)
{
	struct spool *spool = &recorder->spool;
	s64 rest_ns = 0, last_ns = live_now(), synced_ns = last_ns;

	while (workload_goes_on(workload, signals_wait(rest_ns, -1))) {
		s64 now = live_now();
		s64 before = spool->journal.added_bytes;

		rest_ns = tracer_rest(recorder->tracer, drain(recorder), now - last_ns);
		last_ns = now;
		if (!tracer_refresh(recorder->tracer))
			return false;
		if (now - synced_ns >= SYNC_EVERY) {
			joiner_flush(&recorder->joiner);
			journal_sync(&spool->journal);
			synced_ns = now;
		}
		if (spool_error(spool)) {
			warning("stopping early: %s", strerror(spool_error(spool)));
			return false;
		}
		if (!spool_has_room(spool, 2 * max64(spool->journal.added_bytes - before, 0))) {
			warning("stopping early: the disk is nearly full");
			spool->why_partial = "its recorder stopped early, as the disk was nearly full";
			return false;
		}
	}
	return true;
}

/* For a recording whose journal has been moved, removed or replaced. */
static char *take_free_name(const char *output, const char *file)
{
	for (unsigned int number = 0;; number++) {
		char *path = numbered_name(output, number);

		if (move_without_replacing(file, path))
			return path;
		if (errno != EEXIST) {
			warning("cannot create %s: %s", path, strerror(errno));
			free(path);
			return NULL;
		}
		warning("%s was created meanwhile, and is left as it is", path);
		free(path);
	}
}

/* Puts @file in the place of the journal. Returns the name that it got, or NULL. */
static char *publish(const struct recorder *recorder, const char *file)
{
	const struct record_options *options = recorder->options;
	const char *journal = recorder->spool.journal_path;
	const char *path = options->force ? options->output : journal;

	if (!options->force && !spool_journal_in_place(&recorder->spool))
		return take_free_name(options->output, file);
	if (rename(file, path)) {
		warning("cannot create %s: %s", path, strerror(errno));
		return NULL;
	}
	if (spool_journal_in_place(&recorder->spool))
		unlink(journal);
	return xstrdup(path);
}

static bool save(struct recorder *recorder)
{
	struct spool *spool = &recorder->spool;
	char *file = spool_assemble(spool), *path = NULL;
	const char *peer = recorder->options->tracer.peer;
	struct review review;

	if (file && (spool->why_partial ? review_open_partial(&review, file, peer) :
					  review_open(&review, file, peer))) {
		path = publish(recorder, file);
		if (path && review.summary.lost_gaps)
			warning("a larger --buffer-size or a faster disk would lose fewer events");
		if (path)
			review_print_totals(&review, path);
		review_close(&review);
	}
	if (!path && spool_journal_in_place(spool))
		warning("%s has the events so far; rdmatrace reads it, and trace-cmd does not",
			escaped(spool->journal_path).text);
	free(file);
	free(path);
	return path;
}

static void announce(const struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	char *drivers = tracer_drivers(recorder->tracer);

	warning("recording %s%s", drivers,
		options->command || options->duration_ns ? "" : "; press Ctrl-C to stop");
	free(drivers);
}

int record_kernel(const struct record_options *options)
{
	struct recorder recorder = { .options = options };
	char *output = xstrdup(options->output);
	struct workload workload;
	struct live_pages *pages;
	bool whole;

	check_output(options);
	require_tracefs();
	process_prepare();
	recorder.tracer = tracer_start(&options->tracer);
	if (!spool_open(&recorder.spool, recorder.tracer, dirname(output), options->output,
			options->file_version))
		exit(EXIT_BAD_INPUT);
	pages = recorder.tracer->pages;
	recorder.page = xzalloc(pages->layout.size);
	joiner_init(&recorder.joiner, &pages->layout, pages->cpu_count,
		    (struct page_tap){ spool_add, &recorder.spool });

	facts_write(recorder.tracer);
	drain(&recorder);
	announce(&recorder);
	workload_start(&workload, options->command, options->duration_ns, NULL);
	whole = run(&recorder, &workload);
	drain(&recorder);
	facts_write(recorder.tracer);
	tracer_stop(recorder.tracer);
	while (drain(&recorder))
		continue;
	joiner_finish(&recorder.joiner);

	whole &= save(&recorder) && !recorder.spool.why_partial;
	spool_close(&recorder.spool);
	tracer_close(recorder.tracer);
	free(recorder.page);
	free(output);
	workload_finish(&workload);
	return workload.status ?: whole ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
