// SPDX-License-Identifier: GPL-2.0
/* RNBD as it is now: the paths of each session, and the disks that are mapped and exported. */
#include <stdlib.h>
#include <string.h>

#include "lib/files.h"
#include "model/status.h"
#include "protocol/rnbd/rnbd_record.h"

#define CLIENT_SESSIONS	"/sys/class/rtrs-client/"
#define SERVER_SESSIONS	"/sys/class/rtrs-server/"
#define EXPORTS		"/sys/class/rnbd-server/ctl/devices/"

static void add_paths(struct status_list *list, const char *sessions, enum side side)
{
	glob_t paths = find_paths("%s*/paths/*", sessions);

	for (size_t i = 0; i < paths.gl_pathc; i++) {
		const char *folder = paths.gl_pathv[i], *session = folder + strlen(sessions);
		struct status_storage path = storage_new(PROTOCOL_RNBD, side, "session", "");
		char text[STATUS_NAME], number[STATUS_WORD];

		status_print(path.name, "%.*s", (int)strcspn(session, "/"), session);
		status_copy(path.group, path.name);
		/* "ip:192.0.2.1" or "gid:fe80:...". On both sides the source is the client. */
		status_read(text, "%s/%s_addr", folder, side == SIDE_CLIENT ? "dst" : "src");
		status_copy(path.peer, strchr(text, ':') ? strchr(text, ':') + 1 : "");
		if (status_read(text, "%s/hca_name", folder) &&
		    status_read(number, "%s/hca_port", folder))
			status_print(path.port, "%s/%s", text, number);
		/* A server drops a path that fails, so it has no state. */
		if (status_read(path.state, "%s/state", folder))
			path.health = strcmp(path.state, "connected") ? STORAGE_DOWN : STORAGE_UP;
		storage_add(list, &path, NULL);
	}
	globfree(&paths);
}

static bool session_is_up(const char *session)
{
	glob_t states = find_paths(CLIENT_SESSIONS "*/paths/*/state");
	char *start = xasprintf(CLIENT_SESSIONS "%s/", session), state[STATUS_WORD];
	bool up = false;

	for (size_t i = 0; i < states.gl_pathc && !up; i++)
		up = !strncmp(states.gl_pathv[i], start, strlen(start)) &&
		     status_read(state, "%s", states.gl_pathv[i]) && !strcmp(state, "connected");
	globfree(&states);
	free(start);
	return up;
}

static void add_disks(struct status_list *list)
{
	glob_t disks = find_paths("/sys/block/rnbd*");

	for (size_t i = 0; i < disks.gl_pathc; i++) {
		const char *folder = disks.gl_pathv[i];
		struct status_storage disk = storage_new(PROTOCOL_RNBD, SIDE_CLIENT, "disk",
							 basename(folder));

		status_read(disk.source, "%s/rnbd/mapping_path", folder);
		status_read(disk.group, "%s/rnbd/session", folder);
		status_read(disk.state, "%s/rnbd/state", folder);
		/* The server may refuse to open it again after a reconnect. */
		if (!strcmp(disk.state, "closed") && session_is_up(disk.group))
			disk.health = STORAGE_DOWN;
		storage_add(list, &disk, folder);
	}
	globfree(&disks);
}

static void add_exports(struct status_list *list)
{
	glob_t exports = find_paths(EXPORTS "*");

	for (size_t i = 0; i < exports.gl_pathc; i++) {
		struct status_storage export = storage_new(PROTOCOL_RNBD, SIDE_SERVER, "export",
							   basename(exports.gl_pathv[i]));
		char *disk = xasprintf("%s/block_dev", exports.gl_pathv[i]);

		storage_add(list, &export, disk);
		free(disk);
	}
	globfree(&exports);
}

void rnbd_read_status(struct status_sink *sink)
{
	struct status_list list = {};

	add_paths(&list, CLIENT_SESSIONS, SIDE_CLIENT);
	add_disks(&list);
	add_paths(&list, SERVER_SESSIONS, SIDE_SERVER);
	add_exports(&list);
	storage_watch(&list, sink);
}
