// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "cmd/commands.h"
#include "cmd/reading.h"
#include "output/atomic_file.h"
#include "output/export.h"
#include "output/safe.h"

static const struct usage usage = {
	.operands = "--format FORMAT [FILE...]",
	.description = "Writes a trace in a form for other programs:\n"
		       "  html         one self-contained page, to attach to a ticket\n"
		       "  perfetto     a timeline for Perfetto's viewer\n"
		       "  openmetrics  counters and histograms for Prometheus\n"
		       "  csv          a row per request",
	.options = BIT(OPTION_FORMAT) | BIT(OPTION_OUTPUT) | BIT(OPTION_THRESHOLD),
	.example = "rdmatrace export --format html --redact -o ticket.html trace.dat",
};

static const struct export_format *const formats[] = {
	&html_format, &perfetto_format, &openmetrics_format, &csv_format,
};

struct export_job {
	struct reading reading;
	const struct export_format *format;
	struct export export;
};

static const struct export_format *find_format(const char *command, const char *name)
{
	if (!name)
		usage_error(command, "export needs --format html, perfetto, openmetrics or csv");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcmp(name, formats[i]->name))
			return formats[i];
	}
	usage_error(command, "--format takes html, perfetto, openmetrics or csv, not '%s'", name);
}

static void export_request(struct reading *reading, const struct request *request)
{
	struct export_job *job = container_of(reading, struct export_job, reading);

	job->format->request(&job->export, request);
}

static void run_export(struct export_job *job, FILE *out)
{
	job->export = (struct export){ .out = out, .summary = &job->reading.summary };
	if (job->format->request) {
		job->reading.request = export_request;
		job->reading.stream = out;
	}
	if (job->format->begin)
		job->format->begin(&job->export);
	reading_run(&job->reading);
	if (job->format->end)
		job->format->end(&job->export);
}

/* Returns 0 or a negative errno. */
static int export_to_file(struct export_job *job, const char *path)
{
	struct atomic_file file;
	int error;

	error = atomic_file_open(&file, path);
	if (error)
		return error;
	run_export(job, file.stream);
	error = atomic_file_commit(&file);
	return error == -EPIPE ? 0 : error;
}

int cmd_export(int argc, char **argv)
{
	struct export_job job = { .reading = { .diagnose = true, .keep_measurements = true } };
	struct options options;
	int error = 0;

	parse_options(&options, &usage, argc, argv);
	job.format = find_format(argv[0], options.format);
	reading_open(&job.reading, &options, options.operands, options.operand_count);
	if (options.output && strcmp(options.output, "-") != 0) {
		refuse_to_overwrite_input(&job.reading, &options);
		error = export_to_file(&job, options.output);
	} else {
		run_export(&job, stdout);
	}

	if (error)
		warning("cannot write %s: %s", escaped(options.output).text, strerror(-error));
	else
		reading_warn_of_gaps(&job.reading);
	return reading_close(&job.reading) ?: error ? EXIT_BAD_INPUT : EXIT_SUCCESS;
}
