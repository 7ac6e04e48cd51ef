/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the files that read the recorder's facts. */
#ifndef RDMATRACE_PROTOCOL_RECORDING_STATE_H
#define RDMATRACE_PROTOCOL_RECORDING_STATE_H

#include <errno.h>
#include <stdlib.h>

#include "lib/table.h"
#include "protocol/protocol.h"
#include "protocol/recording.h"

#define FACT_BYTES	2048

enum { SLOT_TEXT, SLOT_THREAD, SLOT_NAME, SLOT_OLD_NAME, SLOT_FLAGS };

/* Items for one fact. Those that do not fit are counted, and shown as "N more". */
struct fact_list {
	char text[FACT_BYTES];
	u64 shown, total;
};

struct thread_fork {
	s32 parent, child;
	s64 time_ns;
	bool same_process;
	const char *process;		/* the name of a new one */
};

struct recorded_host {
	struct session *session;
	unsigned int index;
	bool has_format;
	bool readable;			/* its format is one that this release knows */
	s64 now_ns;			/* of the line being read; UNKNOWN without a clock */

	unsigned int keyed_count;
	bool listed_once, in_flight_once;
	struct fact_list connections;
	struct table listed, listed_by_peer;
	bool listed_all;		/* the list has ended, and was not cut */

	struct counter_set *counter_sets;
	unsigned int counter_count;
	s64 sample_ns, previous_sample_ns;

	struct table threads, aliases, clients, files;
	struct thread_fork last_fork;
	struct recorded_mount *mounts;
	bool inferred_ids;
};

static inline bool fact_number(const char *text, u64 *number)
{
	char *end;

	if (!text)
		return false;
	errno = 0;
	*number = strtoull(text, &end, 10);
	return end != text && !*end && !errno;
}

__printf(2, 3) void fact_list_add(struct fact_list *list, const char *format, ...);
/* Sets the fact @name to the items, or to @none, and empties @list. */
void fact_list_publish(struct fact_list *list, struct recorded_host *host, const char *name,
		       const char *none);

/* Each takes the value of the fact that it is named after, and may alter it. */
void recording_read_counters(struct recorded_host *host, char *value);
void recording_read_sample(struct recorded_host *host, char *value);
void recording_read_port(struct recorded_host *host, char *value);
void recording_read_pressure(struct recorded_host *host, char *value);
void recording_read_late(struct recorded_host *host, char *value);
void recording_read_in_flight(struct recorded_host *host, char *value);
void recording_read_thread(struct recorded_host *host, char *value);
void recording_read_mount(struct recorded_host *host, char *value);
void recording_read_export(struct recorded_host *host, char *value);
void recording_read_file(struct recorded_host *host, char *value);
void recording_read_device(struct recorded_host *host, char *value);
void recording_read_link(struct recorded_host *host, char *value);
void recording_read_storage(struct recorded_host *host, char *value);

/* Sets a fact of which a host can have any number, up to a limit. */
void recording_set_keyed(struct recorded_host *host, const char *name, const char *value);

struct recorded_host *recording_host_if_any(const struct session *session, unsigned int index);

/* @words are the five of a "connection" fact. The first of a list replaces the last list. */
void recording_note_connection(struct recorded_host *host, char *const *words);
void recording_forget_connections(struct recorded_host *host);

/* For task_newtask and task_rename, which are about the thread @tid. */
void recording_thread_forked(struct recorded_host *host, s32 tid, const struct event *event);
void recording_thread_renamed(struct recorded_host *host, s32 tid, const struct event *event);
void recording_thread_in_process(struct recorded_host *host, const struct event *event);
void recording_name_owners(struct recorded_host *host, struct request *request);
void recording_free_owners(struct recorded_host *host);

/* Sets a fact for each port and mount, with what its counters did over the whole run. */
void recording_publish_counters(struct recorded_host *host);
void recording_free_counters(struct recorded_host *host);

#endif
