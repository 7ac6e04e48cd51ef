/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What "record" and "top" take from the running kernel for a protocol. Each one in the
 * kernel fills this in, in protocol/NAME/NAME_record.c; the recorder knows none by name.
 *
 * An event is enabled if a loaded driver lists its system, and its event_spec is in the
 * profile. Where drivers share an event, it is kept if the filter of any of them keeps it.
 */
#ifndef RDMATRACE_MODEL_RECORDING_H
#define RDMATRACE_MODEL_RECORDING_H

#include "model/model.h"
#include "model/probe.h"

struct status_sink;
struct protocol_agent;

enum driver_build {
	BUILD_ABSENT,
	BUILD_UNTRACED,		/* stock, and built without its tracepoints */
	BUILD_STOCK,
	BUILD_INSTRUMENTED,
};

enum traced_system_flag {
	/* The full profile takes all of it, and not only what a protocol reads. */
	SYSTEM_WHOLE		= 1 << 0,
	/* Its stock events can crash the kernel. */
	SYSTEM_UNSAFE_IF_STOCK	= 1 << 1,
	/* The default profile has no use for it beside this project's events. */
	SYSTEM_STOCK_ONLY	= 1 << 2,
	/* The default profile takes only what the driver's @also_needs asks for. */
	SYSTEM_AS_NEEDED	= 1 << 3,
};

struct traced_system {
	const char *name;
	unsigned int flags;
};

/* An event of the running kernel, as one driver is asked about it. */
struct event_choice {
	const char *events;		/* the folder in tracefs that has all systems */
	const char *system, *name;
	const char *format;		/* the text of its "format" file */
	enum driver_build build;
	bool full;			/* the profile */
	bool any_consumer;		/* the core's events are wanted with no driver too */
	const char *peer;		/* a numeric address, or NULL */
};

struct traced_driver {
	const char *name;		/* for people: "RNBD client" */
	const char *module;		/* as in /sys/module */
	const char *system;		/* its own events, if its stock build has any */
	/* What cannot be seen if it is loaded and @system is missing; NULL if nothing. */
	const char *untraced_lacks;
	const char *own_event;		/* "system/name", only in this project's build */
	const char *debugfs;		/* that build's folder, which holds "emit_state" */
	/* Up to one with no name. Those of the RDMA core are added. */
	const struct traced_system *systems;
	/* Optional. Whether this host needs an event that the profile lacks. No format is given. */
	bool (*also_needs)(const struct event_choice *event);
	/* Optional. A kernel filter, for the caller to free; NULL to keep every event. */
	char *(*filter)(const struct event_choice *event);
	/* Optional, up to NULL. They are placed only on its stock build. */
	const struct probe_spec *const *probes;
};

/* Takes the lines of Documentation/recording-format.rst. */
struct fact_sink {
	void (*write)(struct fact_sink *sink, const char *line);
};

/* Requests that wait in the kernel. A trace has no event of one that hangs all through it. */
struct backlog {
	enum protocol_id protocol;
	char name[64];			/* a server's address, or a disk */
	u64 requests;
};

struct backlogs {
	struct backlog *items;		/* none is empty */
	unsigned int count;
	bool incomplete;		/* a driver is loaded whose queues cannot be read */
};

/* Each list ends with NULL, or with an item that has no name. Only @drivers is required. */
struct protocol_recording {
	const struct traced_driver *drivers;
	/* BPF programs that can stand in for the drivers' events in top. */
	const struct protocol_agent *agent;
	/* Those that need no driver. */
	const struct probe_spec *const *probes;
	/* Their versions are noted, and --signal-fastreg sets their parameter of that name. */
	const char *const *modules;
	/* The full profile keeps the symbols of the modules whose names begin with these. */
	const char *const *symbol_modules;
	/* Facts of write_facts() that a reader keeps as they stand, for host_fact(). */
	const char *const *plain_facts;
	/* The same for "NAME=KEY REST", which is kept as the fact "NAME KEY". */
	const char *const *keyed_facts;

	/*
	 * Looks at the host for what the filters depend on: at the start, and then every
	 * second. True if that has changed, which renews the filters and the facts.
	 */
	bool (*survey)(const char *peer, bool first);
	/* At the start and the end, and whenever a trace may begin. */
	void (*write_facts)(struct fact_sink *sink);
	/*
	 * The same, and twice a second, when only the lines that are new are kept: for
	 * what may appear during a run. It runs on another thread, so it must not call
	 * intern(), nor share state with the others.
	 */
	void (*write_names)(struct fact_sink *sink);
	void (*read_backlogs)(struct backlogs *backlogs);
	/* Puts its mounts, exports and sessions as they are now. See model/status.h. */
	void (*read_status)(struct status_sink *sink);
};

/* Adds an item to the allocated string *@list, after @separator unless that is still NULL. */
__printf(3, 4) void list_append(char **list, const char *separator, const char *item, ...);

/* Visits the descriptor of each protocol that has one. */
#define for_each_recording(each) \
	for (const struct protocol_recording *const *_list = protocol_recordings(), *(each); \
	     ((each) = *_list); _list++)
const struct protocol_recording *const *protocol_recordings(void);
/* Points @each at every name in one of its lists. */
#define for_each_name(each, list) \
	for (const char *const *(each) = (list); (each) && *(each); (each)++)

#define RECORDING_PREFIX	"rdmatrace: "
#define FACT_LINE_BYTES		900	/* Linux 6.1 cuts a marker at 1024 */

__printf(3, 4) void fact_write(struct fact_sink *sink, const char *name, const char *value, ...);

struct fact_word {
	char text[FACT_LINE_BYTES / 2];
};

/* @text as one word of a fact: escaped as in /proc/mounts, and "-" if it is NULL or empty. */
struct fact_word fact_word(const char *text);
/* Undoes those escapes, in place. */
void unescape_word(char *word);

/* One reading of a port's or a mount's counters. */
struct counter_reading {
	struct counter {
		char name[64];
		u64 value;
	} *counters;
	unsigned int count;
};

/* Adds @value to the counter of that name, which starts at 0. */
void counter_add(struct counter_reading *reading, const char *name, u64 value);
/* Writes the "counters" lines of "@kind @object", and empties @reading. */
void counters_write(struct fact_sink *sink, const char *kind, const char *object,
		    struct counter_reading *reading);

/* Adds @requests to those of the server or disk @name. */
void backlog_add(struct backlogs *backlogs, enum protocol_id protocol, const char *name,
		 u64 requests);
/* Those of every protocol. The caller frees the items. */
struct backlogs backlogs_read(void);

#endif
