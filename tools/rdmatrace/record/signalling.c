// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/files.h"
#include "record/signalling.h"

/* Holds a file for each module to put back. Its users share a lock on it. */
#define CLAIMS		"/run/rdmatrace-signalling"
#define PARAMETER	"/sys/module/%s/parameters/signal_fastreg"

static const char *const modules[] = { "rpcrdma", "rtrs_client", "rtrs_server" };
static int claim_fd = -1;

static void turn_on(const char *module)
{
	/* The note comes first, for the run that follows one killed in between. */
	if (!create_text("", CLAIMS "/%s", module) || !write_text("Y", PARAMETER, module))
		die("cannot turn on registration signalling in %s: %s", module, strerror(errno));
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
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		char *value = read_line(PARAMETER, modules[i]);

		supported |= !!value;
		if (value && !strcmp(value, "N"))
			turn_on(modules[i]);
		free(value);
	}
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
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		if (path_exists(CLAIMS "/%s", modules[i]) &&
		    !write_text("N", PARAMETER, modules[i]) && errno != ENOENT)
			warning("cannot turn off registration signalling in %s: %s", modules[i],
				strerror(errno));
	remove_tree(CLAIMS);
	close(fd);
}
