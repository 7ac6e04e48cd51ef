/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every protocol makes of its events, and all that analysis and output
 * see: requests, connections, memory regions, and signals of trouble.
 *
 * Times are nanoseconds on the first file's clock. Any s64 may be UNKNOWN, and
 * any name NULL. Names are interned, and come from the trace: escape them.
 */
#ifndef RDMATRACE_MODEL_MODEL_H
#define RDMATRACE_MODEL_MODEL_H

#include <string.h>

#include "lib/address.h"
#include "lib/base.h"
#include "model/cause.h"

struct rank;

enum protocol_id {
#define PROTOCOL(id, info) id,
#include "model/protocol_list.h"
#undef PROTOCOL
	PROTOCOL_COUNT
};

enum stage {
	STAGE_CLIENT_QUEUE,
	STAGE_RETRY,		/* lost to earlier attempts */
	STAGE_TO_SERVER,
	STAGE_SERVER_QUEUE,
	STAGE_RDMA_READ,
	STAGE_SERVER_EXECUTE,
	STAGE_TO_CLIENT,
	STAGE_NETWORK,		/* both ways, across two clocks */
	STAGE_REMOTE,		/* network and server, seen from the client alone */
	STAGE_CLIENT_FINISH,
	STAGE_UNKNOWN,
	STAGE_COUNT
};

enum side {
	SIDE_CLIENT = 1,
	SIDE_SERVER = 2,
	SIDE_BOTH = SIDE_CLIENT | SIDE_SERVER,
};

enum connection_state {
	CONNECTION_UP,
	CONNECTION_CONNECTING,
	CONNECTION_LOST,
	CONNECTION_CLOSED,
};

/*
 * An RPC transport, an RTRS path, a queue pair or an endpoint. It stays the
 * same object across reconnects, and lives as long as its session.
 */
struct connection {
	struct connection *next;
	unsigned int number;		/* from 1, in order of appearance */
	enum protocol_id protocol;
	unsigned int host;		/* the one that showed it first */
	enum side sides;
	/*
	 * Set once this turns out to be the other end of an earlier connection.
	 * Skip it in lists, and follow it with connection_resolve().
	 */
	struct connection *same_as;

	struct address client, server;
	const char *client_device, *server_device;
	const char *label;		/* "NFSv4", a session name, a process */
	const struct rank *rank;	/* of a program's: see model/job.h */
	const struct rank *peer_rank;	/* for an endpoint, the one that it lost */
	s64 qp_number;
	s64 credits;			/* the most requests allowed in flight */
	s64 in_flight_peak;

	enum connection_state state;
	s64 opened_ns, closed_ns;	/* UNKNOWN when outside the trace */
	unsigned int reconnects;
	bool from_log;			/* which need not say that it came back */
};

enum outcome {
	OUTCOME_PENDING,
	OUTCOME_OK,		/* answered, even if with ENOENT */
	OUTCOME_FAILED,		/* by the transport or the disk */
};

enum request_flag {
	REQUEST_BEGAN_EARLIER	= 1 << 0,	/* than the trace */
	REQUEST_NEAR_LOSS	= 1 << 1,	/* events were lost while it ran */
	REQUEST_UPPER_BOUND	= 1 << 2,	/* its latency: it was not signalled */
	REQUEST_CALLBACK	= 1 << 3,	/* from server to client */
	REQUEST_FAILED_OVER	= 1 << 4,
	REQUEST_OPEN_ENDED	= 1 << 5,	/* may wait for ever: a posted receive */
	REQUEST_FLUSHED		= 1 << 6,	/* failed because its connection did */
	REQUEST_TURNED_AWAY	= 1 << 7,	/* told to try again; see @backoff_ns */
	REQUEST_REFUSED		= 1 << 8,	/* with an error that is not routine, as ENOENT is */
	REQUEST_TIMED_OUT	= 1 << 9,	/* the client gave up, as a soft mount does */
	REQUEST_END_UNRECORDED	= 1 << 14,	/* so it may be pending only in the trace */
	REQUEST_CHUNKS_UNSEEN	= 1 << 15,	/* so @chunks being empty says nothing */
};

static inline bool is_kernel_worker(const char *process)
{
	return process && !strncmp(process, "kworker/", strlen("kworker/"));
}

/* A server's reason for telling the client to try again. */
enum deferral {
	DEFERRAL_NONE,
	DEFERRAL_DELAY,
	DEFERRAL_JUKEBOX,
	DEFERRAL_GRACE,
};

enum chunk_kind {
	CHUNK_READ,
	CHUNK_WRITE,
	CHUNK_REPLY,
	CHUNK_KINDS
};

struct chunk {
	u32 segments;
	u32 bytes;
};

struct span {
	enum stage stage;
	s64 ns;
};

/* An event of a request, kept only when the session is asked to. */
struct request_event {
	struct request_event *prev, *next;
	s64 time;
	unsigned int source;		/* its index in the session */
	const char *name;
	const char *process;
	s32 pid;
	char *text;
};

#define REQUEST_SPANS_MAX	12

struct request {
	enum protocol_id protocol;
	const char *op;			/* never NULL */
	u32 tag;			/* the xid, buffer id or work request id */
	u64 salt;			/* tells requests with one tag apart */
	struct connection *connection;	/* may be NULL */
	enum side sides;
	enum outcome outcome;
	const char *status;		/* "ENOENT", "RETRY_EXC_ERR"; NULL if fine */
	unsigned int flags;

	s64 start_ns, end_ns;
	s64 latency_ns;			/* UNKNOWN while pending */
	/*
	 * In order from @start_ns; they add up to @latency_ns, and a stage may
	 * recur. A pending request's last span is where it is waiting.
	 */
	struct span spans[REQUEST_SPANS_MAX];
	unsigned int span_count;
	s64 stage_ns[STAGE_COUNT];	/* the spans summed; UNKNOWN if it has none */
	s64 credit_wait_ns;		/* parts of STAGE_CLIENT_QUEUE, or 0 */
	s64 mr_wait_ns;
	s64 slot_wait_ns;		/* for an NFSv4.1 session slot */
	s64 connect_wait_ns;		/* for a connect; it lacks a credit meanwhile, too */
	/*
	 * Part of STAGE_RETRY: tries that the server turned away, and the pauses
	 * after them. Each such try is also a request of its own, but only the
	 * last try of a wait has this time, and starts when the first one did.
	 */
	s64 backoff_ns;
	enum deferral deferral;		/* why it did */
	unsigned int deferrals;		/* how often */

	unsigned int attempts;		/* times sent */
	unsigned int executions;	/* times the server ran it, where seen */
	s64 bytes, offset;
	const char *device;		/* a block device, or the file's file system */
	s64 file_id;
	s64 file_hash;			/* of the file handle: all that a server shows */
	const char *process;
	s32 pid;			/* 0 when unknown */
	s32 tid;			/* its thread, where the trace tells the two apart */
	const char *user, *job;
	const struct rank *rank;	/* of a program; it need not have a number */
	const char *mount, *export, *file;
	s64 mount_id;			/* the kernel's number for it: NFS's RPC client id */
	unsigned int host;		/* the client, or the server if only that was recorded */
	unsigned int export_host;	/* the server, where it was recorded and has exports */
	unsigned int mrs;
	struct chunk chunks[CHUNK_KINDS];

	/*
	 * For lining up two clocks: a key that both hosts derive alike, or 0,
	 * and when the last attempt left and reached each of them.
	 */
	u64 wire_key;
	s64 sent_ns, arrived_ns, replied_ns, answered_ns;

	/*
	 * Not 0 if this stands for so many like requests, which the kernel has summed.
	 * Times and sizes are then means, and @start_ns and @end_ns are those of the
	 * last. The first began at @batch_since_ns. Count with request_weight().
	 */
	u64 batch;
	s64 batch_since_ns;

	struct request_event *events;
};

static inline u64 request_weight(const struct request *request)
{
	return request->batch ?: 1;
}

/* Something that happened to a connection, or to the recording. */
enum signal_kind {
	/* Symptoms. They count only if SIGNAL_LOST comes before or after them. */
	SIGNAL_FLUSH,
	SIGNAL_COMPLETION_ERROR,
	SIGNAL_PEER_CLOSED,
	SIGNAL_DEVICE_REMOVED,
	SIGNAL_OTHER_CAUSE,	/* named in @cause */

	SIGNAL_LOST,		/* it ended without being asked to; may repeat */
	SIGNAL_CLOSED,		/* it was asked to end */
	SIGNAL_CONNECTING,
	SIGNAL_CONNECTED,
	SIGNAL_CONNECT_REJECTED,
	SIGNAL_CONNECT_FAILED,

	SIGNAL_PROTOCOL_ERROR,
	SIGNAL_FAILOVER,	/* @count requests left @connection for another path */
	SIGNAL_MR_LEAK,		/* @count MRs */
	SIGNAL_POST_FAILED,
	SIGNAL_CALLBACK_DOWN,	/* @count callbacks failed, or rebinds were made */
	SIGNAL_EVENTS_LOST,	/* @count of them, from @since_ns on */
	SIGNAL_BLIND_SPOT,	/* @detail names the event, and what cannot be concluded */
};

struct signal {
	enum signal_kind kind;
	s64 time_ns;
	s64 since_ns;			/* the start of what took a while */
	struct connection *connection;	/* may be NULL */
	enum side side;
	s64 count;
	enum cause cause;
	const char *detail;		/* a phrase for people; valid during the call */
};

enum measurement_kind {
	MEASURED_PORT_COUNTER,	/* @name rose by @value on port @object */
	MEASURED_MOUNT_COUNTER,	/* the same, on the mount at @object */
	MEASURED_PORT_UP,	/* @value is 1 while @object is active, else 0 */
	MEASURED_PORT_RATE,	/* of @object, in bits a second */
	MEASURED_CPU_PRESSURE,	/* ns in which some task waited for a processor */
	MEASURED_IO_PRESSURE,	/* ns in which some task waited for I/O */
	MEASURED_LATE_WAKEUP,	/* the recorder should have run from @since_ns on, and did not */
	MEASURED_IN_FLIGHT,	/* requests that the server or disk @object holds */
};

/* A number that was read from a host, beside its events. */
struct measurement {
	enum measurement_kind kind;
	unsigned int host;
	s64 since_ns, time_ns;		/* the span that @value covers; equal for a state */
	const char *object;		/* "mlx5_0/1", "/home"; NULL for the whole host */
	const char *name;		/* of a counter */
	s64 value;
};

struct mr_totals {
	u64 created, destroyed;
	u64 registered, released;
	u64 held_now, held_peak;
	u64 waits;			/* times that a request found none free */
	u64 timed;			/* releases whose registration was seen */
	s64 held_sum_ns, held_max_ns;
};

struct request_id {
	char text[24];
};

struct connection_name {
	char text[640];
};

const char *stage_name(enum stage stage);
const char *outcome_name(enum outcome outcome);
const char *connection_state_name(enum connection_state state);

/* A bit for each kind of chunk that is there. */
unsigned int chunk_kinds(const struct chunk *chunks);
/* "no chunks", "Read chunk", "Write and Reply chunks", ... */
const char *chunks_phrase(unsigned int kinds);

static inline struct connection *connection_resolve(struct connection *connection)
{
	while (connection && connection->same_as)
		connection = connection->same_as;
	return connection;
}

/* "#1 192.0.2.2 -> 192.0.2.1:20049", unique in its session. */
struct connection_name connection_name(const struct connection *connection);

/* The far end: the server, unless only the server's side was recorded. */
const struct address *connection_peer(const struct connection *connection);

/* "1f3a9c04-5be201": the tag, and a part that is the same on every run. */
struct request_id request_id(const struct request *request);

#endif
