// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/files.h"
#include "model/recording.h"
#include "record/tracefs/signalling.h"

/* Holds a file for each module to put back. Its users share a lock on it. */
#define CLAIMS		"/run/rdmatrace-signalling"
#define PARAMETER	"/sys/module/%s/parameters/signal_fastreg"

static int claim_fd = -1;

/* False if @module has no such parameter. */
static bool turn_on(const char *module)
{
	char *value = read_line(PARAMETER, module);
	bool supported = value, off = value && !strcmp(value, "N");

	free(value);
	/* The note comes first, for the run that follows one killed in between. */
	if (off && !(create_text("", CLAIMS "/%s", module) && write_text("Y", PARAMETER, module)))
		die("cannot turn on registration signalling in %s: %s", module, strerror(errno));
	return supported;
}

static void turn_off(const char *module)
{
	if (path_exists(CLAIMS "/%s", module) && !write_text("N", PARAMETER, module) &&
	    errno != ENOENT)
		warning("cannot turn off registration signalling in %s: %s", module,
			strerror(errno));
}

bool signalling_claim(void)
{
	bool supported = false;

	if (claim_fd < 0) {
		mkdir(CLAIMS, 0700);
		claim_fd = lock_folder(CLAIMS, LOCK_SH);
		if (claim_fd < 0)
			die("cannot create " CLAIMS ": %s", strerror(errno));
	}
	for_each_recording(recording)
		for_each_name(module, recording->modules)
			supported |= turn_on(*module);
	return supported;
}

void signalling_release(void)
{
	int fd;

	if (claim_fd >= 0)
		close(claim_fd);
	claim_fd = -1;

	fd = lock_folder(CLAIMS, LOCK_EX | LOCK_NB);
	if (fd < 0)
		return;
	for_each_recording(recording)
		for_each_name(module, recording->modules)
			turn_off(*module);
	remove_tree(CLAIMS);
	close(fd);
}
