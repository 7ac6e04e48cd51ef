/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns what a protocol's BPF programs have gathered into a session's requests, connections
 * and signals, so that every observer works as it does on events. See agent_abi.h.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_AGENT_H
#define RDMATRACE_PROTOCOL_COMMON_AGENT_H

#include "lib/table.h"
#include "protocol/common/agent_abi.h"
#include "protocol/common/life.h"

/* The ELF object that clang made of NAME.bpf.c. Empty in a build without clang. */
struct agent_image {
	const void *bytes;
	size_t size;
};

/* A connection, under the kernel address that it has at present. */
struct agent_link {
	struct entry entry;
	struct entry vacancy;		/* by peer, while the next from there would continue it */
	struct connection *connection;
	struct life life;
	s64 freed_ns;			/* after which its address may be another's; or 0 */
	s64 continued_ns;		/* when another link took its connection over; or 0 */
	u64 mrs_registered;
	unsigned int walks_seen, walks_missed;

	/* For the protocol, and cleared whenever it comes up. */
	struct link_notes {
		bool explained;		/* some cause of its end has been signalled */
		bool leaving;		/* this side has begun to disconnect */
		bool peer_left;
		unsigned int repeats;
		s64 first_repeat_ns, last_repeat_ns;
	} notes;
};

struct agent;

struct protocol_agent {
	const struct agent_image *image;
	/* Up to NULL. Its programs hook or read these, so each needs BTF. */
	const char *const *modules;
	/* The same, but it works without them, and is loaded anew when one appears. */
	const char *const *optional_modules;
	/* A driver of the protocol that it cannot watch, or NULL. With that, tracefs has both. */
	const char *uncovered_module;
	/* Whether anything seems to use the protocol. Asked only while the agent is not loaded. */
	bool (*in_use)(void);
	/* If tracefs shows faults that it would miss, which. It then runs only if asked to. */
	const char *sees_less;

	/* Sets the connection, operation and result of a request that has all the rest. */
	void (*request)(struct agent *agent, const struct agent_record *record,
			struct request *request);
	void (*event)(struct agent *agent, const struct agent_record *record);
	/* Optional. Adds to a connection that a walk has found. */
	void (*open)(const struct agent_record *record, struct connection *connection);
};

struct agent {
	struct session *session;
	enum protocol_id protocol;
	const struct protocol_agent *ops;
	/* Fills in the process, user and job of @request->pid. May be NULL. */
	void (*name_owner)(struct agent *agent, struct request *request);

	struct table links, vacancies;
	bool has_walked;
	s64 connected_ns;		/* when any link last came up */
	enum deferral deferral;		/* why a server last turned a request away */

	s64 walk_ns;
	struct table walked;		/* the requests that the last walk showed */
	struct request *pending;
	unsigned int pending_count;
};

/* Takes over @protocol's connections in @session. Stop before that is closed or rewound. */
void agent_start(struct agent *agent, struct session *session, enum protocol_id protocol,
		 const struct protocol_agent *ops);
void agent_stop(struct agent *agent);

/* Give these in order of time. */
void agent_take_record(struct agent *agent, const struct agent_record *record);
void agent_take_cell(struct agent *agent, const struct agent_cell *cell);
/* All that a walk found at @now_ns. It is @whole unless it left something out. */
void agent_take_walk(struct agent *agent, const struct agent_record *records, unsigned int count,
		     s64 now_ns, bool whole);
/* Emits the requests that were in flight at the last walk. */
void agent_each_pending(struct agent *agent);

/* For the protocols. */

/* NULL if @record names no connection that is known. */
struct agent_link *agent_find_link(struct agent *agent, const struct agent_record *record);
/* The same, but makes one that is taken to be up. NULL only if @record names none. */
struct agent_link *agent_get_link(struct agent *agent, const struct agent_record *record);
/* The kernel has freed it. With @may_return, the next connection of its peer continues it. */
void agent_free_link(struct agent *agent, struct agent_link *link, s64 time_ns, bool may_return);
void agent_link_up(struct agent *agent, struct agent_link *link, const struct signal_origin *at);
void agent_count_mrs(struct agent *agent, struct agent_link *link, u64 registered);
/* @link may be NULL. */
struct signal_origin agent_origin(struct agent *agent, struct agent_link *link,
				  const struct agent_record *record);
/* Interned; NULL if it is empty. */
const char *agent_record_name(const struct agent_record *record);

#endif
