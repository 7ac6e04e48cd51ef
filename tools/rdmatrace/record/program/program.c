// SPDX-License-Identifier: GPL-2.0
/* Records a libibverbs or libfabric program. This needs neither root nor tracefs. */
#include "record/process.h"
#include "record/program/userspace.h"
#include "record/record.h"
#include "record/review.h"

#define POLL_NS	(100 * NSEC_PER_MSEC)

int record_program(const struct record_options *options)
{
	struct userspace_session *session;
	struct workload workload;
	struct review review;
	int traced;

	process_prepare();
	session = userspace_start(&(struct userspace_options){
		.output = options->output,
		.verbs = options->verbs,
		.fabric = options->fabric,
		.buffer_kb = options->tracer.buffer_bytes / 1024,
	});
	if (!session)
		return EXIT_BAD_INPUT;
	workload_start(&workload, options->command, options->duration_ns, session);
	while (workload_goes_on(&workload, signals_wait(POLL_NS, -1)))
		continue;

	traced = userspace_stop(session);
	if (traced < 0 || (traced && !review_open(&review, options->output, NULL)))
		return workload.status ?: EXIT_BAD_INPUT;
	if (traced) {
		review_print_totals(&review, options->output);
		review_close(&review);
	}
	return workload.status;
}
