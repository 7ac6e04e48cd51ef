// SPDX-License-Identifier: GPL-2.0
/* What is particular to RTRS in the life of a path. */
#include "protocol/rnbd/stores/path.h"

/* From the close of a session's last device to the end of its paths. */
#define LEAVING_NS	NSEC_PER_SEC

struct signal_origin rnbd_origin(const struct rnbd *rnbd, struct path *path, enum side side)
{
	return (struct signal_origin){
		rnbd->session, path_connection(path), side, rnbd->now_ns, path ? &path->life : NULL
	};
}

void rnbd_path_connecting(const struct signal_origin *at, s64 since_ns)
{
	life_connecting(at, since_ns, at->side == SIDE_CLIENT ?
			"the client's path is in CONNECTING" : "the server's path is in CONNECTING");
}

void rnbd_path_lost(const struct signal_origin *at)
{
	life_lost(at, at->side == SIDE_CLIENT ? "the client gave the path up" :
						"the server gave the path up");
}

/* Stock sessions between two addresses look like one path, and any of them may be leaving. */
bool rnbd_path_in_use(const struct rnbd *rnbd, const struct path *path)
{
	if (known(rnbd->emptied_ns) && rnbd->now_ns - rnbd->emptied_ns < LEAVING_NS)
		return false;
	return path->sess && table_count(&path->sess->open_devices);
}

/* A server sees the same for an unmap and for a client in trouble, but an unmap closes first. */
void rnbd_path_client_left(const struct rnbd *rnbd, const struct signal_origin *at)
{
	struct path *path = path_of(at);

	if (!path || path->life.phase != PHASE_UP || !life_decides(at))
		return;
	if (rnbd_path_in_use(rnbd, path)) {
		signal_plain(at, SIGNAL_PEER_CLOSED, "the client disconnected with a device open");
		rnbd_path_lost(at);
		return;
	}
	if (path->sess)
		path->sess->left_quietly = path;
	life_closed(at);
}
