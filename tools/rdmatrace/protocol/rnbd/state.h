/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the RNBD reader keeps. An I/O is the client's half of a request, and a
 * run is one execution of it on the server. Either can be recorded alone, and
 * either can come from this project's events or from the stock ones.
 */
#ifndef RDMATRACE_PROTOCOL_RNBD_STATE_H
#define RDMATRACE_PROTOCOL_RNBD_STATE_H

#include "protocol/rdma.h"
#include "protocol/rnbd/index.h"
#include "protocol/rnbd/rnbd.h"

#define SECTOR_BYTES	512
/* Of I/Os, and of runs, in flight. */
#define HALVES_MAX	32768
/* Of those that have ended, and wait for the other half or for proof. */
#define HELD_MAX	4096
/* Of paths, of groups, and of disks. */
#define OBJECTS_MAX	8192
#define MAJORS		4096
#define TASK_SLOTS	256
#define SUBMITTER_SETS	256
#define SUBMITTER_WAYS	8

enum slot {
	SLOT_SESS, SLOT_PATH, SLOT_BUF, SLOT_CID, SLOT_RKEY,
	SLOT_DEV, SLOT_MAJOR, SLOT_MINOR, SLOT_DEV_ID, SLOT_DISK, SLOT_SESSNAME, SLOT_PATHNAME,
	SLOT_OP, SLOT_FLAGS, SLOT_RWBS, SLOT_DIR, SLOT_SECTOR, SLOT_SECTORS, SLOT_BYTES,
	SLOT_QUEUED, SLOT_ERROR, SLOT_STATUS, SLOT_REASON, SLOT_VALUE, SLOT_STEP, SLOT_FORCED,
	SLOT_STATE, SLOT_STATE_MS, SLOT_REPLAY, SLOT_DEPTH, SLOT_ATTEMPTS, SLOT_ATTEMPTS_MAX,
	SLOT_CLIENT, SLOT_SERVER, SLOT_SOURCE, SLOT_DESTINATION, SLOT_DEVICE,
	SLOT_CM_EVENT, SLOT_CM_STATUS,
};

/* Fields that many of our events have. */
#define SESS_FIELD	NUMBER("sess", SLOT_SESS)
#define BUF_FIELD	NUMBER("buf", SLOT_BUF)
#define ERROR_FIELD	NUMBER("error", SLOT_ERROR)
#define SESSNAME_FIELD	STRING("sessname", SLOT_SESSNAME)
#define STATUS_FIELD	SYMBOL("status", SLOT_STATUS, wc_statuses)
#define PATH_FIELDS	SESS_FIELD, NUMBER("path", SLOT_PATH)
#define BUFFER_FIELDS	PATH_FIELDS, BUF_FIELD
#define DISK_FIELDS	NUMBER("major", SLOT_MAJOR), NUMBER("minor", SLOT_MINOR)
#define CONTENT_FIELDS	SYMBOL("op", SLOT_OP, rnbd_ops), NUMBER("sector", SLOT_SECTOR), \
			NUMBER("bytes", SLOT_BYTES)

/* Up to OP_WRITE_ZEROES, as on the wire. */
enum op {
	OP_READ,
	OP_WRITE,
	OP_FLUSH,
	OP_DISCARD,
	OP_SECURE_ERASE,
	OP_WRITE_ZEROES,
	OP_SESS_INFO,
	OP_OPEN,
	OP_CLOSE,
	OP_UNKNOWN,
};

enum direction {
	DIRECTION_READ,
	DIRECTION_WRITE,
};

enum client_state {
	CLIENT_CONNECTING,
	CLIENT_CONNECTING_ERR,
	CLIENT_RECONNECTING,
	CLIENT_CONNECTED,
	CLIENT_CLOSING,
	CLIENT_CLOSED,
	CLIENT_DEAD,
};

enum server_state {
	SERVER_CONNECTING,
	SERVER_CONNECTED,
	SERVER_CLOSING,
	SERVER_CLOSED,
};

/* What is asked for. It is all that the stock events of the two sides share. */
struct content {
	u64 sector;		/* 0 for a flush */
	u32 bytes;
	enum op op;
};

/* An RNBD session: the paths and devices between one client and one server. */
struct group {
	UT_hash_handle hh;
	u64 key;			/* its id, or with stock events its name */
	const char *name;
	s64 queue_depth;
	struct path *paths;
	struct connection *stand_in;	/* for its requests, until a path is known */
	bool had_path;
	bool unseen_path;		/* its I/O went on while its one known path was down */
	u64 open_devices;		/* a bit for each device id, modulo 64 */
	struct path *left_quietly;	/* the client disconnected it, with no device known open */
	s64 last_wait_ns;		/* for a buffer */
};

enum phase {
	PHASE_UP,
	PHASE_CONNECTING,
	PHASE_DOWN,
	PHASE_CLOSED,
};

struct path {
	UT_hash_handle hh, by_ends;
	u32 id;
	bool has_id;			/* only our events give one */
	struct ends {
		const char *client, *server;
	} ends;
	struct path *next, *sibling;
	struct connection *connection;
	struct group *group;
	enum side sides;		/* those whose events show its state */
	enum phase phase;
	s64 phase_ns;
	s64 lost_ns;
	enum side lost_by;		/* the client, once it has noticed */
	bool lost;			/* and not yet back */
	bool retrying;			/* a stock client began an attempt */
	bool dropped;			/* the server has said what was bad in a message */
	bool refused;			/* the failure of this attempt has been signalled */
	unsigned int in_flight;
	s64 server_connecting_ns;	/* since when the server has it in CONNECTING */
};

/* A block device of one host. */
struct disk {
	UT_hash_handle hh;
	u64 key;
	u32 dev;
	const char *name;
	/* On a client: the server's session and device that its content was last seen at. */
	struct group *export;
	u32 dev_id;
	bool missed;			/* it completed an I/O that the server did not see */
	unsigned int matches;		/* I/Os in a row that the server did see */
	/* On a server. */
	bool backing;
	bool completes;			/* its completions are being recorded */
	bool silent;			/* a request has ended without one */
	struct run *runs;		/* waiting for one */
};

/* What the halves have in common. */
struct half {
	struct link by_content, by_buffer;
	struct content content;
	bool has_buffer;
	bool has_rkey;
	bool ended;
	unsigned int flags;		/* enum request_flag */
	u32 sess, buf, rkey;
	unsigned int host;
	int error;
	s64 first_own_ns;		/* by its file's clock, so the same in any company */
	s64 held_ns;			/* when it ended */
	struct group *group;
	struct path *path;
	struct disk *disk;
	struct request_event *events;
};

struct io {
	struct half half;
	struct io *prev, *next;
	struct io_list *list;
	struct task *issuer;
	struct run *run;		/* the latest */
	s64 start_ns, first_sent_ns, sent_ns, answered_ns, end_ns;
	s64 credit_wait_ns;
	unsigned int attempts, executions, mrs;
	bool waiting;			/* for a buffer */
	bool ambiguous;			/* the server saw this I/O, or one like it */
	bool posted;			/* counted in its path's in_flight */
	bool invalidating;
	bool aborted;			/* its path failed, and no other took it */
	s64 mr_since_ns;
	const char *process;
	s32 pid;
};

struct run {
	struct half half;
	struct run *prev, *next;
	struct run_list *list;
	struct task *task;
	struct run *disk_prev, *disk_next, *due_prev, *due_next;
	struct io *io;
	s64 arrived_ns, submitted_ns, done_ns, replied_ns;
	u32 dev_id;
	int step;			/* the last of our events that it has had */
	bool counted;			/* as part of a request that has moved on */
	bool queued;			/* its arrival was seen apart from its submission */
	bool queue_full;
	/* Stock events only. */
	bool unanswered;		/* its bio is done, in the task @pid on @cpu */
	bool shuffled;			/* an earlier response may have been its own */
	s32 pid;
	int cpu;
	u64 bio_sector;
	u32 sectors_left;
};

/* What a task did last, for the event that follows it. */
struct task {
	s32 pid;
	struct io *issued;
	struct run *dispatched;
	struct path *path, *stopped;
	bool dispatching;		/* a request of @path */
	u32 buf;
	struct content message;		/* a control message being handled, or OP_UNKNOWN */
	struct group *message_group;
	s64 message_ns;
	struct cm_note {
		bool valid;
		int event, status;
		struct address source, destination;
	} cm;
	struct ends destroyed;		/* of the last connection that it destroyed */
};

/* Who queued a bio: a worker may be the one to issue it. */
struct submitter {
	u64 key, order;
	const char *process;
	s32 pid;
};

struct host_state {
	/* Once our events are seen, the stock ones that say the same are left out. */
	bool our_client_io, our_server_io, our_client_paths, our_server_paths;
	bool saw_responses, saw_backing_done, saw_remote_inv, saw_local_inv;
	bool rnbd_majors[MAJORS];
	unsigned int client_disks;
	struct path *client_path;	/* the first */
	bool several_paths;
	struct path *lost_path;		/* the latest that a stock client lost */
	struct group *server_group;	/* the latest that a stock server named */
	bool several_groups;
	struct run *due;		/* stock runs that are sure to get a response event */
	struct path *accepted_path;	/* the latest that a stock server took */
	unsigned int rtrs_port;		/* if not the usual one */
	s32 mapper_pid;
	s64 mapper_ns;
	u64 uncounted;
	u32 uncounted_dev;
	struct task tasks[TASK_SLOTS];
	struct submitter submitters[SUBMITTER_SETS][SUBMITTER_WAYS];
	u64 submissions;
};

struct io_list {
	struct io *head;
	unsigned int count;
};

struct run_list {
	struct run *head;
	unsigned int count;
};

struct rnbd {
	struct session *session;
	struct host_state **hosts;
	s64 now_ns;
	s64 server_since_ns;		/* the first request that a server logged */
	s64 emptied_ns;			/* when a stock session last closed its last device */
	bool saw_client;		/* some host has an RNBD disk */

	struct group *groups;
	struct path *paths, *paths_by_id, *paths_by_ends;
	unsigned int path_count;
	struct disk *disks;

	struct io_list ios, held_ios;
	struct io_list suspect_ios, unproven_ios; /* of unproven disks: with a run, and without */
	struct run_list runs, held_runs;
	struct tables {
		struct index ios_by_content, ios_by_buffer, runs_by_content, runs_by_buffer;
	} *tables;
};

extern const struct symbol rnbd_ops[], rnbd_messages[], rnbd_directions[];
extern const struct symbol rtrs_client_states[], rtrs_server_states[];

extern const struct event_family rnbd_block_family, rnbd_cm_family;
extern const struct event_family rnbd_stock_server_family, rnbd_stock_response_family;
extern const struct event_family rnbd_stock_path_family;
extern const struct event_family rnbd_client_family, rtrs_client_family;
extern const struct event_family rnbd_server_family, rtrs_server_family;
extern const struct event_family rtrs_client_path_family, rtrs_server_path_family;

/* rnbd.c */
/* Every handler starts with this. */
struct host_state *rnbd_enter(struct rnbd *rnbd, const struct event *event);
struct task *rnbd_task(struct host_state *host, const struct event *event);
struct content rnbd_content(s64 op, u64 sector, u32 bytes);
struct content rnbd_event_content(const struct event *event);
struct content rnbd_message_content(const struct event *event);
int rnbd_error(const struct event *event);

static inline bool is_message(enum op op)
{
	return op >= OP_SESS_INFO && op <= OP_CLOSE;
}

static inline bool same_content(const struct content *a, const struct content *b)
{
	return a->op == b->op && a->sector == b->sector && a->bytes == b->bytes;
}

static inline u64 content_key(const struct content *content)
{
	return hash64(hash64(content->sector) + ((u64)content->bytes << 4 | content->op));
}

static inline u64 device_bit(u32 dev_id)
{
	return BIT(dev_id % 64);
}

static inline u64 buffer_key(u32 sess, u32 buf)
{
	return hash64((u64)sess << 32 | buf);
}

/* disk.c */
u32 rnbd_event_dev(const struct event *event);
struct disk *rnbd_disk_find(struct rnbd *rnbd, unsigned int host, u32 dev);
struct disk *rnbd_disk_get(struct rnbd *rnbd, unsigned int host, u32 dev);
unsigned long rnbd_stated_major(struct rnbd *rnbd, unsigned int host);
bool rnbd_may_be_client(struct rnbd *rnbd, unsigned int host, u32 dev);
bool rnbd_is_client(struct rnbd *rnbd, unsigned int host, u32 dev);
void rnbd_prove_client(struct rnbd *rnbd, unsigned int host, u32 dev);
void rnbd_weigh_disk(struct rnbd *rnbd, struct io *io);
const char *rnbd_disk_name(struct disk *disk, enum side side);
void rnbd_warn_uncounted(struct rnbd *rnbd);

static inline u32 dev_major(u32 dev)
{
	return dev >> 20;
}

static inline u32 dev_minor(u32 dev)
{
	return dev & 0xfffff;
}

/* half.c */
struct io *rnbd_io_new(struct rnbd *rnbd, const struct event *event, struct disk *disk,
		       struct content content);
void rnbd_io_set_buffer(struct rnbd *rnbd, struct io *io, const struct event *event);
struct io *rnbd_io_by_buffer(struct rnbd *rnbd, const struct event *event);
struct io *rnbd_io_on_disk(struct rnbd *rnbd, const struct disk *disk,
			   const struct content *content, bool waiting);
void rnbd_io_wait(struct io *io, s64 time_ns);
void rnbd_io_send(struct io *io, s64 time_ns);
void rnbd_io_leave_path(struct rnbd *rnbd, struct io *io);
void rnbd_io_release_mr(struct rnbd *rnbd, struct io *io);
void rnbd_io_end(struct rnbd *rnbd, struct io *io, const struct event *event, int error);
void rnbd_io_drop_run(struct rnbd *rnbd, struct io *io);
void rnbd_io_withdraw(struct rnbd *rnbd, struct io *io);
void rnbd_io_forget(struct rnbd *rnbd, struct io *io);
void rnbd_release_unproven(struct rnbd *rnbd);

struct run *rnbd_run_new(struct rnbd *rnbd, const struct event *event);
void rnbd_run_set_content(struct rnbd *rnbd, struct run *run, struct content content);
void rnbd_run_end(struct rnbd *rnbd, struct run *run);
void rnbd_run_forget(struct rnbd *rnbd, struct run *run);
bool rnbd_run_is_blind(const struct rnbd *rnbd, const struct run *run);

/* Hands out what has been held since before @until_ns. */
void rnbd_release_held(struct rnbd *rnbd, s64 until_ns);

static inline void rnbd_keep(struct rnbd *rnbd, struct half *half, const struct event *event)
{
	session_keep_event_in(rnbd->session, &half->events, event);
}

/* block.c */
void rnbd_io_set_process(struct rnbd *rnbd, struct io *io, const struct event *event);

/* client.c */
void rnbd_mr_create(void *state, const struct event *event);
void rnbd_mr_destroy(void *state, const struct event *event);

/* join.c */
void rnbd_join_run(struct rnbd *rnbd, struct run *run);
void rnbd_join_io(struct rnbd *rnbd, struct io *io);
void rnbd_untangle(struct rnbd *rnbd, struct io *io);
void rnbd_unjoin(struct io *io);

/* emit.c */
void rnbd_emit_io(struct rnbd *rnbd, struct io *io);
void rnbd_emit_run(struct rnbd *rnbd, struct run *run);

/* path.c */
struct group *rnbd_group_by_id(struct rnbd *rnbd, const struct event *event);
struct group *rnbd_group_by_name(struct rnbd *rnbd, const struct event *event);
void rnbd_group_describe(struct group *group, const struct event *event);
struct connection *rnbd_group_connection(struct rnbd *rnbd, struct group *group,
					 unsigned int host, enum side side);
struct path *rnbd_path_by_id(struct rnbd *rnbd, const struct event *event, enum side side);
struct path *rnbd_path_find(struct rnbd *rnbd, struct ends ends);
struct path *rnbd_path_by_ends(struct rnbd *rnbd, const struct event *event, struct ends ends,
			       enum side side);
void rnbd_path_set_ends(struct rnbd *rnbd, struct path *path, struct ends ends);
void rnbd_path_set_group(struct path *path, struct group *group);
struct ends rnbd_path_name_ends(const struct event *event);
void rnbd_unite(struct connection *a, struct connection *b);

static inline struct connection *path_connection(const struct path *path)
{
	return path ? connection_resolve(path->connection) : NULL;
}

/* signal.c */
/* Something that one side says of one path. @path may be NULL. */
struct news {
	struct rnbd *rnbd;
	struct path *path;
	enum side side;
};

__printf(4, 5) void rnbd_signal(const struct news *news, enum signal_kind kind,
				enum cause cause, const char *format, ...);
bool rnbd_path_seems_up(const struct news *news);
void rnbd_signal_completion(const struct news *news, s64 status);
void rnbd_signal_cm_event(const struct news *news, s64 cm_event);
void rnbd_path_connecting(const struct news *news, s64 since_ns);
void rnbd_path_up(const struct news *news);
void rnbd_path_lost(const struct news *news);
void rnbd_path_closed(const struct news *news);
bool rnbd_path_in_use(const struct news *news);
void rnbd_path_client_left(const struct news *news);
__printf(3, 4) void rnbd_attempt_failed(const struct news *news, enum signal_kind kind,
					const char *format, ...);

/* stock_path.c */
/* Draws what follows for a stock client's paths from an I/O that has succeeded. */
void rnbd_stock_io_succeeded(struct rnbd *rnbd, struct io *io);

#endif
