// SPDX-License-Identifier: GPL-2.0
/* The kernel's connections as the recorder last listed them, which give a probe its addresses. */
#include <string.h>

#include "protocol/recording_state.h"

/* Far more than the recorder lists. */
#define LISTED_MAX	65536

struct listing_row {
	struct entry entry, by_peer;
	struct listed_connection connection;
};

void recording_forget_connections(struct recorded_host *host)
{
	struct listing_row *row;

	table_for_each(row, &host->listed, entry)
		table_remove(&host->listed_by_peer, &row->by_peer);
	table_delete_all(&host->listed);
	host->listed_all = false;
}

void recording_note_connection(struct recorded_host *host, char *const *words)
{
	struct listed_connection connection = { intern_string(words[0]), intern_string(words[1]) };
	struct listing_row *row;
	u64 qp_number;

	if (!host->connections.total)
		recording_forget_connections(host);
	if (!fact_number(words[2], &qp_number) ||
	    !address_from_text(&connection.local, words[3], strlen(words[3])) ||
	    !address_from_text(&connection.remote, words[4], strlen(words[4])))
		return;
	connection.qp_number = qp_number;
	row = table_new(&host->listed, sizeof(*row), LISTED_MAX, connection.qp_number,
			(uintptr_t)connection.device);
	if (!row)
		return;
	row->connection = connection;
	table_add(&host->listed_by_peer, &row->by_peer, connection.local.port,
		  (uintptr_t)connection.remote.host);
}

const struct listed_connection *recording_connection(const struct session *session,
						     unsigned int index, const char *device,
						     u32 qp_number)
{
	const struct recorded_host *host = recording_host_if_any(session, index);
	struct listing_row *row = host ? table_get(&host->listed, qp_number, (uintptr_t)device) : NULL;

	return row ? &row->connection : NULL;
}

const struct listed_connection *recording_only_connection(const struct session *session,
							  unsigned int index, const char *client,
							  unsigned int port)
{
	const struct recorded_host *host = recording_host_if_any(session, index);
	struct entry *entry = host && host->listed_all ?
			      table_find(&host->listed_by_peer, port, (uintptr_t)client) : NULL;

	if (!entry || table_find_next(entry))
		return NULL;
	return &container_of(entry, struct listing_row, by_peer)->connection;
}
