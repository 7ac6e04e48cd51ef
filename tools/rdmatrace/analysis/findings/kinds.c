// SPDX-License-Identifier: GPL-2.0
/* Every kind of finding, one row each. */
#include "analysis/findings/family.h"

#define FOLLOWS(...)	((const struct origin[]){ __VA_ARGS__, { FINDING_KINDS } })

#define MEND_CONNECTION	"find why the connection was lost: these follow from that"
#define MEND_TIMEOUT	"find why the requests timed out: this follows from that"
#define MEND_SLOWNESS	"mend what it follows from: that keeps the requests before these in flight"

/* Whatever holds requests up in flight makes others queue on the client. */
#define FOLLOWS_SLOWNESS_OR(...)							\
	FOLLOWS({ FINDING_SLOW_SERVER, MEND_SLOWNESS, true },				\
		{ FINDING_SERVER_THREADS_BUSY, MEND_SLOWNESS, true },			\
		{ FINDING_SLOW_NETWORK, MEND_SLOWNESS, true },				\
		{ FINDING_SLOW_REMOTE, MEND_SLOWNESS, true },				\
		{ FINDING_HOST_STALLED, MEND_SLOWNESS, true },				\
		{ FINDING_CONNECTION_LOST, MEND_CONNECTION, true }, __VA_ARGS__)

#define FOLLOWS_FLOOD	FOLLOWS({ FINDING_CROWDED_OUT, .only = CAUSE_FLOOD })

/* A client that gives up on its server is not to blame for it. */
#define AFTER_TIMEOUT(kind, cause)	{ (kind), MEND_TIMEOUT, .lends_party = true, .only = (cause) }

static const struct finding_info kinds[FINDING_KINDS] = {
	[FINDING_SLOW_SERVER] = {
		"slow_server", "SLOW", "server", &slowness_family,
		.party = PARTY_SERVER,
		.advice = { "check the server's disks at that time (iostat -x)" },
		.follows = FOLLOWS_FLOOD,
		.dated_early = true,
	},
	[FINDING_SLOW_NETWORK] = {
		"slow_network", "SLOW", "network", &slowness_family,
		.ports_explain = true,
		.party = PARTY_NETWORK,
		.advice = { "check both ports' pause, retransmit and error counters (rdma statistic, ethtool -S), and the switch between them" },
		.follows = FOLLOWS_FLOOD,
		.dated_early = true,
	},
	[FINDING_SLOW_REMOTE] = {
		"slow_remote", "SLOW", "server or network", &slowness_family,
		.ports_explain = true,
		.advice.topic = ADVICE_SLOW_REMOTE,
		.follows = FOLLOWS_FLOOD,
		.dated_early = true,
	},
	[FINDING_SERVER_THREADS_BUSY] = {
		"server_threads_busy", "SLOW", "for want of server threads", &slowness_family,
		.party = PARTY_SERVER,
		.advice.topic = ADVICE_SERVER_THREADS,
		.follows = FOLLOWS({ FINDING_SLOW_SERVER, .server_wide = true },
				   { FINDING_CROWDED_OUT, .server_wide = true }),
		.dated_early = true,
	},
	[FINDING_CREDIT_STARVED] = {
		"credit_starved", "SLOW", "for want of credits", &slowness_family,
		.party = PARTY_SERVER,
		.advice.topic = ADVICE_CREDITS,
		.follows = FOLLOWS_SLOWNESS_OR({ FINDING_CROWDED_OUT }),
		.dated_early = true,
	},
	[FINDING_MR_STARVED] = {
		"mr_starved", "SLOW", "for want of memory regions", &slowness_family,
		.party = PARTY_CLIENT,
		.advice = { "check the device's MR limit (ibv_devinfo -v) against its use (rdma resource), and the client's memory" },
	},
	[FINDING_SLOT_STARVED] = {
		"slot_starved", "SLOW", "for want of session slots", &slowness_family,
		.party = PARTY_CLIENT,
		.advice.topic = ADVICE_SLOTS,
		.follows = FOLLOWS_SLOWNESS_OR({ FINDING_CROWDED_OUT }),
		.dated_early = true,
	},
	[FINDING_SLOW_CLIENT] = {
		"slow_client", "SLOW", "client", &slowness_family,
		.party = PARTY_CLIENT,
		.advice = { "see what the client waited for: show the worst request, from a recording with the full profile" },
		.follows = FOLLOWS_SLOWNESS_OR({ FINDING_MR_STARVED, MEND_SLOWNESS, true },
					       { FINDING_CREDIT_STARVED, MEND_SLOWNESS, true },
					       { FINDING_SLOT_STARVED, MEND_SLOWNESS, true },
					       { FINDING_CROWDED_OUT, MEND_SLOWNESS, true }),
		.dated_early = true,
	},
	[FINDING_CROWDED_OUT] = {
		"crowded_out", "SLOW", "behind another's load", &slowness_family,
		.party = PARTY_CLIENT,
		.advice = { "limit, move or reschedule the source of the load" },
		.follows = FOLLOWS({ FINDING_SLOW_SERVER, MEND_SLOWNESS, true, true },
				   { FINDING_SLOW_NETWORK, MEND_SLOWNESS, true },
				   { FINDING_SLOW_REMOTE, MEND_SLOWNESS, true }),
		.dated_early = true,
	},
	[FINDING_HOST_STALLED] = {
		"host_stalled", "SLOW", "a host did not get to run", &slowness_family,
		.advice = { "find what took that host's processors: a real-time process, a CPU quota (cpu.stat), swapping, or its hypervisor" },
	},

	[FINDING_RETRY_LATER] = {
		"retry_later", "SLOW", "the server said to try again", &reply_family,
		.party = PARTY_SERVER,
		.advice.topic = ADVICE_DELAY,
		.follows = FOLLOWS({ FINDING_CONNECTION_LOST, .leads_to = CAUSE_GRACE }),
		.dated_early = true,
	},
	[FINDING_ERROR_REPLIES] = {
		"error_replies", "REFUSED", "by the server", &reply_family,
		.party = PARTY_SERVER,
		.advice = { "look for that error in the server's log" },
	},
	[FINDING_PORT_ERRORS] = {
		"port_errors", "ERRORS", "on a port", &port_family,
		.party = PARTY_NETWORK,
		.advice = { "check that port's cable and transceiver, and the switch port's counters" },
	},

	[FINDING_CONNECTION_LOST] = {
		"connection_lost", "OUTAGE", "connection lost", &outage_family,
		.ports_explain = true,
		.advice = { "check port counters (rdma statistic) and both hosts' dmesg" },
		.follows = FOLLOWS(AFTER_TIMEOUT(FINDING_SLOW_SERVER, CAUSE_RPC_TIMEOUT),
				   AFTER_TIMEOUT(FINDING_SLOW_SERVER, CAUSE_STUCK),
				   AFTER_TIMEOUT(FINDING_UNANSWERED, CAUSE_RPC_TIMEOUT),
				   { FINDING_SLOW_SERVER, .leads_to = CAUSE_DISK_TIMEOUT }),
	},
	[FINDING_CONNECT_REJECTED] = {
		"connect_rejected", "OUTAGE", "connects rejected", &outage_family,
		.party = PARTY_SERVER,
		.advice.topic = ADVICE_CONNECT_REJECTED,
		.follows = FOLLOWS({ FINDING_CONNECTION_LOST }),
	},
	[FINDING_CONNECT_FAILED] = {
		"connect_failed", "OUTAGE", "connects failed", &outage_family,
		.ports_explain = true,
		.advice = { "check that the local port is up (rdma link) and has a route to the peer" },
		.follows = FOLLOWS({ FINDING_CONNECTION_LOST }),
	},
	[FINDING_CONNECT_STUCK] = {
		"connect_stuck", "OUTAGE", "connect stuck", &outage_family,
		.from_absence = true,
		.ports_explain = true,
		.advice = { "check that both ports are up (rdma link) and that the peer answers rping" },
		.follows = FOLLOWS({ FINDING_CONNECTION_LOST }),
	},
	[FINDING_RECONNECT_STORM] = {
		"reconnect_storm", "OUTAGE", "connection lost again and again", &outage_family,
		.advice = { "check port counters (rdma statistic) and both hosts' dmesg" },
		.follows = FOLLOWS({ FINDING_CONNECTION_LOST, .lends_party = true }),
	},

	[FINDING_UNANSWERED] = {
		"unanswered", "STALL", "requests unanswered", &overdue_family,
		.from_absence = true,
		.ports_explain = true,
		.advice = { "check the link, and the server's log for requests that it dropped" },
		.follows = FOLLOWS({ FINDING_CONNECTION_LOST }, { FINDING_CONNECT_STUCK },
				   { FINDING_PROTOCOL_ERROR }),
		.dated_early = true,
	},

	[FINDING_WAITING_ON_PEER] = {
		"waiting_on_peer", "SLOW", "ranks wait for a peer", &job_family,
		.advice = { "find what that rank does between its transfers: compare its share of the work, its CPU and its I/O with the others' (perf top -p PID)" },
	},

	[FINDING_PROTOCOL_ERROR] = {
		"protocol_error", "ERRORS", "in the protocol", &count_family,
		.counts = { SIGNAL_PROTOCOL_ERROR, SEVERITY_ERROR, "bad message", "" },
		.advice = { "compare both ends' versions, and capture the message with tcpdump or ibdump" },
	},
	[FINDING_IO_ERRORS] = {
		"io_errors", "ERRORS", "in I/O", &count_family,
		.counts = { .severity = SEVERITY_ERROR, "request", " failed, the first" },
		.advice.topic = ADVICE_IO_ERRORS,
		.follows = FOLLOWS({ FINDING_PROTOCOL_ERROR },
				   AFTER_TIMEOUT(FINDING_SLOW_SERVER, CAUSE_RPC_TIMEOUT),
				   AFTER_TIMEOUT(FINDING_UNANSWERED, CAUSE_RPC_TIMEOUT),
				   { FINDING_CONNECTION_LOST, MEND_CONNECTION }),
	},
	[FINDING_PATH_FAILOVER] = {
		"path_failover", "FAILOVER", "to another path", &count_family,
		.counts = { SIGNAL_FAILOVER, SEVERITY_WARNING },
		.advice = { "mend the failed path: the session has one fewer to fall back on" },
		.follows = FOLLOWS({ FINDING_CONNECTION_LOST }),
	},
	[FINDING_MR_LEAK] = {
		"mr_leak", "LEAK", "of memory regions", &count_family,
		.from_absence = true,
		.counts = { SIGNAL_MR_LEAK, SEVERITY_WARNING, "MR", " never released", true },
		.advice = { "the peer can still reach that memory: follow the MR's events to see where its release was skipped" },
	},
	[FINDING_POST_FAILED] = {
		"post_failed", "ERRORS", "in posting work", &count_family,
		.counts = { SIGNAL_POST_FAILED, SEVERITY_WARNING, "post", " refused" },
		.advice = { "look at the connection's state at that time, and in dmesg" },
		.follows = FOLLOWS({ FINDING_CONNECTION_LOST, MEND_CONNECTION }),
	},
	[FINDING_EVENTS_LOST] = {
		"events_lost", "INCOMPLETE", "events were lost", &count_family,
		.counts = { SIGNAL_EVENTS_LOST, SEVERITY_WARNING, .once = true },
		.advice = { "record again with a larger buffer (trace-cmd record -b), or fewer events" },
		.about_recording = true,
	},
	[FINDING_BLIND_SPOT] = {
		"blind_spot", "UNSURE", "part of the trace could not be judged", &count_family,
		.counts = { SIGNAL_BLIND_SPOT, SEVERITY_WARNING, .once = true },
		.advice = { "do not take this trace as proof of health; send its event formats to rdmatrace's maintainers" },
		.about_recording = true,
	},
	[FINDING_CALLBACK_DOWN] = {
		"callback_down", "ERRORS", "the server cannot call the client back", &count_family,
		.counts = { SIGNAL_CALLBACK_DOWN, SEVERITY_WARNING },
		.advice.topic = ADVICE_CALLBACKS,
		.follows = FOLLOWS({ FINDING_CONNECTION_LOST, MEND_CONNECTION }),
	},
};

const struct finding_info *finding_info(enum finding_kind kind)
{
	return &kinds[kind];
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = {
		"info", "warning", "error",
	};

	return names[severity];
}

const char *party_name(enum party party)
{
	static const char *const names[] = {
		"unknown", "client", "server", "network",
	};

	return names[party];
}

const char *pattern_name(enum pattern pattern)
{
	static const char *const names[] = {
		NULL, "stretch", "recurring", "periodic", "trend", "steady",
	};

	return names[pattern];
}

const char *role_name(enum role role)
{
	return role == ROLE_SOURCE ? "source" : "victim";
}
