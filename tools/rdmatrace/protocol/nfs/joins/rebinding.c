// SPDX-License-Identifier: GPL-2.0
/*
 * An NFSv4.1 server that cannot reach a client's callback service says so in
 * each SEQUENCE reply, and the client answers with BIND_CONN_TO_SESSION. A bind
 * on each transport is normal after any of them has connected. More are not.
 */
#include <stdio.h>

#include "lib/units.h"
#include "protocol/nfs/joins/client.h"

#define BINDS_MIN	5
/* An idle client sends SEQUENCE at least once in a lease period, which is 90 s by default. */
#define BIND_GAP_NS	(120 * NSEC_PER_SEC)

void rebinding_note_send(struct nfs *nfs, const struct rpc *rpc, s64 time_ns)
{
	struct rebinding *binds = &rpc->transport->rebinding;
	u32 connects = client_host(nfs, rpc->host)->connects;
	char detail[DETAIL_MAX];

	if (!rpc->op || *rpc->op != 'B' || strcmp(rpc->op, "BIND_CONN_TO_SESSION") != 0 ||
	    rpc->attempts || rpc->backoff.tries)
		return;
	if (!binds->count || binds->connects != connects || time_ns - binds->last_ns > BIND_GAP_NS)
		*binds = (struct rebinding){ .connects = connects, .first_ns = time_ns };
	binds->last_ns = time_ns;
	if (++binds->count < BINDS_MIN)
		return;
	snprintf(detail, sizeof(detail),
		 "the client sent BIND_CONN_TO_SESSION %u times in %s on one connection",
		 binds->count, format_duration(time_ns - binds->first_ns).text);
	session_signal(nfs->session, &(struct signal){
		.kind = SIGNAL_CALLBACK_DOWN,
		.cause = CAUSE_REBINDING,
		.time_ns = time_ns,
		.since_ns = binds->first_ns,
		.connection = rpc->transport->connection,
		.side = SIDE_CLIENT,
		.count = binds->count == BINDS_MIN ? BINDS_MIN : 1,
		.detail = detail,
	});
}
