// SPDX-License-Identifier: GPL-2.0
/*
 * The entry points of NFS over RDMA. Calls go one way from here:
 *
 *   handlers/	the events, and what each one means
 *   joins/	what relates several objects: pairing, retiring, a connection's end
 *   stores/	RPCs, calls, transports, links and MRs, and how to find them
 */
#include <stdlib.h>

#include "protocol/nfs/handlers/handlers.h"
#include "protocol/nfs/nfs.h"

static void *nfs_create(struct session *session)
{
	struct nfs *nfs = xzalloc(sizeof(*nfs));

	nfs->session = session;
	nfs->hosts = xzalloc(session_host_count(session) * sizeof(*nfs->hosts));
	nfs->threads = (struct thread_table){ session, &nfs_thread_type };
	nfs->server.threads = (struct thread_table){ session, &server_thread_type };
	nfs->last_advance_ns = UNKNOWN;
	return nfs;
}

static void nfs_destroy(void *state)
{
	struct nfs *nfs = state;

	rpcs_free(nfs);
	calls_free(nfs);
	mrs_free(nfs);
	transports_free(nfs);
	links_free(nfs);
	threads_free(&nfs->threads);
	free(nfs->hosts);
	free(nfs);
}

static void nfs_events_lost(void *state, const struct event *marker)
{
	struct nfs *nfs = state;

	nfs->hosts[marker->host].losses++;
	mrs_forget(nfs, marker->host);
	receives_forget(nfs, marker->host);
	transports_forget_load(nfs, marker->host);
}

static void nfs_advance(void *state, s64 now_ns)
{
	struct nfs *nfs = state;

	/* One step behind, for the events that directly follow a request's end. */
	if (known(nfs->last_advance_ns)) {
		s64 settled_ns = nfs->last_advance_ns - session_clock_slack(nfs->session);

		rpcs_settle(nfs, settled_ns);
		calls_settle(nfs, settled_ns);
	}
	nfs->last_advance_ns = now_ns;
	threads_expire(&nfs->threads, now_ns);
	threads_expire(&nfs->server.threads, now_ns);
}

static void nfs_finish(void *state)
{
	struct nfs *nfs = state;

	rpcs_finish(nfs);
	calls_finish(nfs);
	links_show_idle(nfs);
	mrs_report_leaks(nfs);
}

static void nfs_each_pending(void *state)
{
	rpcs_each_pending(state);
	calls_each_pending(state);
}

static const struct event_family *const families[] = {
	&nfs_client_rdma_events, &nfs_client_rpc_events, &nfs_mr_events,
	&nfs_transport_rdma_events, &nfs_transport_rpc_events,
	&nfs_completion_events, &nfs_old_transport_events,
	&nfs_server_rdma_events, &nfs_server_rpc_events,
	&nfs_link_rdma_events, &nfs_link_rpc_events, &nfs_callback_events,
	&nfs_cm_events, &nfs_client_file_events, &nfs_server_file_events,
	&nfs_own_client_events, &nfs_own_server_events, &nfs_probed_events,
	NULL
};

const struct protocol nfs_protocol = {
	.families = families,
	.create = nfs_create,
	.destroy = nfs_destroy,
	.cm = nfs_on_cm,
	.qp_trouble = nfs_on_qp_trouble,
	.events_lost = nfs_events_lost,
	.advance = nfs_advance,
	.finish = nfs_finish,
	.each_pending = nfs_each_pending,
	.port = NFS_RDMA_PORT,
};
