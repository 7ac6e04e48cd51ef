// SPDX-License-Identifier: GPL-2.0
/*
 * libFuzzer's target: gives the input to a reading command, and checks what every
 * output promises. A form feed in a text parts the traces of two hosts.
 */
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "cmd/commands.h"
#include "protocol/session.h"

#define ARGUMENTS_MAX	8

enum form { TEXT, JSON, JSON_LINES };

static const struct command {
	int (*run)(int argc, char **argv);
	enum form form;
	char *arguments[ARGUMENTS_MAX];
} commands[] = {
	{ cmd_report, TEXT, { "report" } },
	{ cmd_report, TEXT, { "report", "--by=process", "--interval=1ms" } },
	{ cmd_report, JSON, { "report", "--json", "--by=peer", "--interval=1s" } },
	{ cmd_diagnose, TEXT, { "diagnose" } },
	{ cmd_requests, TEXT, { "requests" } },
	{ cmd_requests, JSON_LINES, { "requests", "--json" } },
	{ cmd_export, TEXT, { "export", "--format=html" } },
	{ cmd_export, JSON, { "export", "--format=perfetto" } },
	{ cmd_export, TEXT, { "export", "--format=openmetrics" } },
	{ cmd_export, TEXT, { "export", "--format=csv" } },
};

/* libtraceevent drops a few bytes when it gives up on a corrupt format. */
const char *__lsan_default_suppressions(void)
{
	return "leak:tep_parse_format";
}

static void require(bool promise, const char *what, const char *output)
{
	if (promise)
		return;
	dprintf(STDERR_FILENO, "%s\nbroken promise: %s\n", output, what);
	abort();
}

static void check_characters(const char *output, size_t size)
{
	for (const u8 *at = (const u8 *)output; size--; at++) {
		bool line_end = at[0] == '\n' || (at[0] == '\r' && at[1] == '\n');
		bool c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;

		require((at[0] >= ' ' && at[0] != 0x7f && !c1) || line_end || at[0] == '\t',
			"no control characters", output);
	}
}

static void check_json(const char *text, size_t size)
{
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *object;

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	object = json_tokener_parse_ex(tokener, text, size);
	require(object, "valid JSON", text);
	json_object_put(object);
	json_tokener_free(tokener);
}

static void run(const struct command *command, char *const *paths, unsigned int count)
{
	FILE *real_out = stdout, *real_err = stderr;
	char *argv[ARGUMENTS_MAX], *out, *err;
	size_t out_size, err_size;
	int argc = 0, status;

	for (; command->arguments[argc]; argc++)
		argv[argc] = command->arguments[argc];
	for (unsigned int i = 0; i < count; i++)
		argv[argc++] = paths[i];
	argv[argc] = NULL;

	optind = 0;
	stdout = open_memstream(&out, &out_size);
	stderr = open_memstream(&err, &err_size);
	status = command->run(argc, argv);
	fclose(stdout);
	fclose(stderr);
	stdout = real_out;
	stderr = real_err;

	require(status != EXIT_BAD_INPUT || err_size, "a failure has a message", out);
	check_characters(out, out_size);
	check_characters(err, err_size);
	if (command->form == JSON)
		check_json(out, out_size);
	for (const char *line = out; command->form == JSON_LINES && *line;
	     line = strchr(line, '\n') + 1)
		check_json(line, strcspn(line, "\n"));
	free(out);
	free(err);
}

static char *store(unsigned int host, const u8 *bytes, size_t size)
{
	static char *paths[2];
	static int files[2];

	if (!paths[host]) {
		files[host] = memfd_create("trace", 0);
		paths[host] = xasprintf("/proc/self/fd/%d", files[host]);
	}
	if (ftruncate(files[host], size) || pwrite(files[host], bytes, size, 0) != (ssize_t)size)
		die("cannot write the input: %m");
	return paths[host];
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const u8 *second = size && bytes[0] == '#' ? memchr(bytes, '\f', size) : NULL;
	char *paths[2], *error = NULL;
	struct session *session;
	unsigned int count = 1;

	paths[0] = store(0, bytes, second ? (size_t)(second - bytes) : size);
	if (second)
		paths[count++] = store(1, second + 1, bytes + size - second - 1);

	/* A command would exit on what it cannot open. */
	session = session_open(paths, count, false, &error);
	require(session || error, "a refusal has a message", "");
	free(error);
	if (session) {
		session_close(session);
		run(&commands[crc32(0, bytes, size) % ARRAY_SIZE(commands)], paths, count);
	}
	return 0;
}
