/* SPDX-License-Identifier: GPL-2.0 */
/* The two halves of a request, and the disks that they are on. */
#ifndef RDMATRACE_PROTOCOL_RNBD_HALF_H
#define RDMATRACE_PROTOCOL_RNBD_HALF_H

#include "protocol/rnbd/stores/path.h"

/* A block device of one host. */
struct disk {
	struct entry entry;
	unsigned int host;
	u32 dev;
	const char *name;
	/* On a client: the server's session and device that its content was last seen at. */
	struct rnbd_session *export;
	u32 dev_id;
	bool missed;			/* it completed an I/O that the server did not see */
	bool overflowed;		/* I/Os were dropped while it was unproven */
	unsigned int matches;		/* I/Os in a row that the server did see */
	/* On a server. */
	bool backing;
	bool completes;			/* its completions are being recorded */
	bool silent;			/* a request has ended without one */
};

/* What the halves have in common. */
struct half {
	struct pending pending;
	struct entry by_content, by_buffer;
	struct thread_link thread;
	struct content content;
	bool has_buffer;
	bool has_rkey;
	bool ended;
	unsigned int flags;		/* enum request_flag */
	u32 sess_id, buf, rkey;
	unsigned int host;
	int error;
	s64 first_own_ns;		/* by its file's clock, which other files do not change */
	struct rnbd_session *sess;
	struct path *path;
	struct disk *disk;
	struct request_event *events;
};

/* The client's half, over all its attempts. */
struct io {
	struct half half;
	struct execution *exec;		/* the latest */
	s64 start_ns, first_sent_ns, sent_ns, answered_ns, end_ns;
	s64 credit_wait_ns;
	unsigned int attempts, executions, mrs;
	bool waiting;			/* for a buffer */
	bool ambiguous;			/* the server saw this I/O, or one like it */
	bool posted;			/* counted in its path's in_flight */
	bool invalidating;
	bool aborted;			/* its path failed, and no other took it */
	s64 mr_since_ns;
	struct submitter submitter;
};

/* The server's half of one attempt. */
struct execution {
	struct half half;
	struct io *io;
	s64 arrived_ns, submitted_ns, done_ns, replied_ns;
	u32 dev_id;
	int step;			/* the last of our events that it has had */
	bool counted;			/* as part of a request that has moved on */
	bool queued;			/* its arrival was seen apart from its submission */
	bool queue_full;
	/* Stock events only. */
	bool unanswered;		/* its bio is done, in the thread @pid on @cpu */
	bool shuffled;			/* an earlier response may have been its own */
	s32 pid;
	int cpu;
	struct pending due;
	struct bio_watch bio;
};

/* disk.c */
struct disk *rnbd_disk_get(struct rnbd *rnbd, unsigned int host, u32 dev);
/* The number that the recorder or the user gave, or 0. */
unsigned long rnbd_stated_major(struct rnbd *rnbd, unsigned int host);
void rnbd_note_major(struct rnbd *rnbd, unsigned int host, u32 major);
bool rnbd_is_client(struct rnbd *rnbd, unsigned int host, u32 dev);
bool rnbd_may_be_client(struct rnbd *rnbd, unsigned int host, u32 dev);
const char *rnbd_disk_name(struct disk *disk, enum side side);
void rnbd_warn_uncounted(struct rnbd *rnbd);

/* half.c */
struct io *rnbd_io_new(struct rnbd *rnbd, const struct event *event, struct disk *disk,
		       struct content content);
void rnbd_io_set_buffer(struct rnbd *rnbd, struct io *io, u32 sess_id, u32 buf);
void rnbd_io_set_process(struct rnbd *rnbd, struct io *io, const struct event *event);
struct io *rnbd_io_by_buffer(struct rnbd *rnbd, u32 sess_id, u32 buf);
struct io *rnbd_io_on_disk(struct rnbd *rnbd, const struct disk *disk,
			   const struct content *content, bool waiting);
void rnbd_io_wait(struct rnbd *rnbd, struct io *io, s64 time_ns);
void rnbd_io_send(struct rnbd *rnbd, struct io *io, s64 time_ns);
void rnbd_io_leave_path(struct rnbd *rnbd, struct io *io);
void rnbd_io_release_mr(struct rnbd *rnbd, struct io *io);
void rnbd_io_forget(struct rnbd *rnbd, struct io *io);
void rnbd_unjoin(struct io *io);

struct execution *rnbd_exec_new(struct rnbd *rnbd, const struct event *event);
void rnbd_exec_set_content(struct rnbd *rnbd, struct execution *exec, struct content content);
void rnbd_exec_end(struct rnbd *rnbd, struct execution *exec);
void rnbd_exec_forget(struct rnbd *rnbd, struct execution *exec);
bool rnbd_exec_is_blind(const struct rnbd *rnbd, const struct execution *exec);

static inline void rnbd_keep(struct rnbd *rnbd, struct half *half, const struct event *event)
{
	session_keep_event_in(rnbd->session, &half->events, event);
}

/* A content's key is its sector and this; a buffer's is its session's id and its own. */
static inline u64 content_shape(const struct content *content)
{
	return (u64)content->bytes << 4 | content->op;
}

/* The next with the same key, unless the search has taken too many @steps. */
static inline struct entry *search_on(struct rnbd *rnbd, const struct entry *entry,
				      unsigned int *steps)
{
	struct entry *next = table_find_next(entry);

	if (!next || ++*steps < SEARCH_MAX)
		return next;
	session_over_limit(rnbd->session, "equal RNBD requests in flight", SEARCH_MAX);
	return NULL;
}

#define for_each_half(object, rnbd, table, member, high, low)				\
	for (struct { struct entry *at; unsigned int steps; }				\
	     search_ = { table_find(&(rnbd)->table, high, low) };			\
	     ((object) = owner_of(search_.at, typeof(*(object)), member));		\
	     search_.at = search_on(rnbd, search_.at, &search_.steps))

/* Each io or execution with this content, or in this buffer, oldest first. */
#define for_each_by_content(object, rnbd, table, like)					\
	for_each_half(object, rnbd, table, half.by_content, (like)->sector, content_shape(like))
#define for_each_by_buffer(object, rnbd, table, sess_id, buf)				\
	for_each_half(object, rnbd, table, half.by_buffer, sess_id, buf)

#endif
