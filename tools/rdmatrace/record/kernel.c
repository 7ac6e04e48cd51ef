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
	s64 rest_ns = 0, last_ns = live_now();

	while (workload_goes_on(workload, signals_wait(rest_ns, -1))) {
		s64 now = live_now();
		u64 before = spool->bytes;

		rest_ns = tracer_rest(recorder->tracer, drain(recorder), now - last_ns);
		last_ns = now;
		if (!tracer_refresh(recorder->tracer))
			return false;
		if (spool->error || !spool_has_room(spool, 2 * (spool->bytes - before))) {
			warning("stopping early: %s", spool->error ? strerror(spool->error) :
						      "the disk is nearly full");
			return false;
		}
	}
	return true;
}

/* Returns the name that the file got, which differs if another has taken its own. */
static char *publish(const struct record_options *options, const char *file)
{
	char *path = xstrdup(options->output);

	for (unsigned int tries = 1;; tries++) {
		if (options->force ? !rename(file, path) : move_without_replacing(file, path))
			return path;
		if (errno != EEXIST) {
			warning("cannot create %s: %s", path, strerror(errno));
			free(path);
			return NULL;
		}
		warning("%s was created meanwhile, and is left as it is", path);
		free(path);
		path = xasprintf("%s.%u", options->output, tries);
	}
}

static bool save(struct recorder *recorder)
{
	char *file = spool_assemble(&recorder->spool), *path = NULL;
	struct review review;

	if (file && review_open(&review, file, recorder->options->tracer.peer)) {
		path = publish(recorder->options, file);
		if (path && review.summary.lost_gaps)
			warning("a larger --buffer-size or a faster disk would lose fewer events");
		if (path)
			review_print_totals(&review, path);
		review_close(&review);
	}
	if (!path)
		spool_rescue(&recorder->spool, recorder->options->output);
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
	spool_require_tools();
	process_prepare();
	recorder.tracer = tracer_start(&options->tracer);
	if (!spool_open(&recorder.spool, recorder.tracer, dirname(output)))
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

	whole &= save(&recorder) && !recorder.spool.error;
	spool_close(&recorder.spool);
	tracer_close(recorder.tracer);
	free(recorder.page);
	free(output);
	workload_finish(&workload);
	return workload.status ?: whole ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
