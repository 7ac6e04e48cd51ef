/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of the running host, as "rdmatrace status" finds it.
 *
 * Any read of sysfs can block for good on a sick host, so child processes gather the
 * rows and send them through a pipe. That is why they hold no pointers. A text that is
 * not known is empty, and an s64 is UNKNOWN.
 */
#ifndef RDMATRACE_MODEL_STATUS_H
#define RDMATRACE_MODEL_STATUS_H

#include "model/model.h"

/* The time between two readings. What has not moved in it is stuck. */
#define STATUS_WATCH_NS		(1500 * NSEC_PER_MSEC)
/* An older line of the kernel's log is history. */
#define STATUS_RECENT_NS	(300 * NSEC_PER_SEC)

#define STATUS_WORD		32
#define STATUS_NAME		80
#define STATUS_PATH		256

struct status_device {
	char name[STATUS_NAME], model[STATUS_NAME], firmware[STATUS_NAME];
	char driver[STATUS_WORD], bus_address[STATUS_WORD];
};

struct status_port {
	char name[STATUS_NAME];		/* "mlx5_0/1" */
	char state[STATUS_WORD], physical_state[STATUS_WORD], link_layer[STATUS_WORD];
	char interface[STATUS_WORD];
	s64 rate;			/* in bits a second */
	s64 interface_mtu, rdma_mtu, lid;
	bool software;
};

struct status_counter {
	char port[STATUS_NAME];		/* or a device */
	char name[STATUS_NAME];
	u64 value;
	s64 rise;
};

enum storage_health {
	STORAGE_UNJUDGED,		/* it has no connection of its own, or needs none now */
	STORAGE_UP,
	STORAGE_DOWN,
};

/* A mount, a server, an export, a session's path, a controller or a disk. */
struct status_storage {
	enum protocol_id protocol;
	enum side side;
	enum storage_health health;
	char kind[STATUS_WORD], transport[STATUS_WORD], state[STATUS_WORD];
	char name[STATUS_PATH];
	char source[STATUS_PATH];	/* what it gives access to: an export, an NQN, a disk */
	char group[STATUS_PATH];	/* those with the same stand in for each other */
	char peer[STATUS_NAME], port[STATUS_NAME];
	char workers[STATUS_WORD];	/* the name of the kernel threads that serve it */
	char detail[STATUS_PATH];	/* holds no names */
	s64 in_flight, stuck;
};

/* The kernel's queue pairs between two addresses. */
struct status_connection {
	char module[STATUS_WORD], port[STATUS_NAME], local[STATUS_NAME], peer[STATUS_NAME];
	u64 qps, qps_in_error;
};

/* What a process or a module holds on one device. */
struct status_owner {
	char device[STATUS_NAME], name[STATUS_WORD];
	u32 pid;			/* 0 for a module, and where the kernel does not tell */
	bool in_kernel;
	u64 qps, qps_in_error;
	s64 cqs, mrs, mr_bytes;
};

/* A queue pair of the process that was asked about. */
struct status_qp {
	char port[STATUS_NAME], type[STATUS_WORD], state[STATUS_WORD];
	char local[STATUS_NAME], peer[STATUS_NAME];	/* known only to the RDMA CM */
	u32 number, local_port, peer_port;
	s64 peer_number;
	s64 packets_sent, packets_received;	/* between the two readings */
	bool in_error;
};

/* A thread that slept uninterruptibly from one reading to the next. */
struct status_thread {
	u32 tid;
	char name[STATUS_WORD], waits_in[STATUS_NAME];
};

struct status_log_line {
	s64 time_ns;			/* since boot */
	unsigned int level;		/* as for syslog */
	bool notable;			/* a warning, or it may be of a known format */
	char text[2 * STATUS_PATH];
};

struct status_tracing {
	char what[STATUS_WORD], how[STATUS_PATH];
	bool possible;
};

/* Something that could not be seen. */
struct status_gap {
	char what[STATUS_NAME * 2], why[STATUS_PATH];
	bool needed;			/* to say that all is well now */
	bool no_answer;
};

enum status_kind {
	STATUS_DEVICE,
	STATUS_PORT,
	STATUS_COUNTER,
	STATUS_STORAGE,
	STATUS_CONNECTION,
	STATUS_OWNER,
	STATUS_QP,
	STATUS_THREAD,
	STATUS_LOG_LINE,
	STATUS_TRACING,
	STATUS_GAP,
	STATUS_KINDS
};

#define status_kind_of(row) _Generic(*(row),			\
	struct status_device : STATUS_DEVICE,			\
	struct status_port : STATUS_PORT,			\
	struct status_counter : STATUS_COUNTER,			\
	struct status_storage : STATUS_STORAGE,			\
	struct status_connection : STATUS_CONNECTION,		\
	struct status_owner : STATUS_OWNER,			\
	struct status_qp : STATUS_QP,				\
	struct status_thread : STATUS_THREAD,			\
	struct status_log_line : STATUS_LOG_LINE,		\
	struct status_tracing : STATUS_TRACING,			\
	struct status_gap : STATUS_GAP)

struct status_list {
	void *rows;
	size_t count;
};

struct host_status {
	char hostname[STATUS_NAME], kernel[STATUS_NAME];
	s64 time_ns;			/* since boot, at the first reading */
	s64 wall_offset_ns;
	unsigned int pid;		/* that was asked about, or 0 */
	size_t device_count;		/* with those that gave no answer */
	struct status_list lists[STATUS_KINDS];
};

/* Points @row, whose type chooses the list, at each of that list's rows. */
#define for_each_status(row, status)							\
	for (size_t index_ = 0; index_ < (status)->lists[status_kind_of(row)].count &&	\
	     ((row) = (typeof(row))(status)->lists[status_kind_of(row)].rows + index_); index_++)

/* Returns the copy, which lasts until the next one is added. */
void *status_list_add(struct status_list *list, const void *row, size_t size);

struct status_sink {
	void (*put)(struct status_sink *sink, enum status_kind kind, const void *row, size_t size);
	/* False for a recorder, which takes one reading, and nothing that may block. */
	bool watches;
};

#define status_put(sink, row)	((sink)->put(sink, status_kind_of(row), row, sizeof(*(row))))

/* Sleeps until the second reading is due. False, at once, if there is none. */
bool status_pause(const struct status_sink *sink);
__printf(4, 5) void status_put_gap(struct status_sink *sink, bool needed, const char *what,
				   const char *why, ...);

/* These fill in an array of a row. status_read() takes the first line of a file. */
#define status_print(field, ...)	status_print_to(field, sizeof(field), __VA_ARGS__)
#define status_copy(field, text)	status_print(field, "%s", text)
#define status_read(field, ...)		status_read_to(field, sizeof(field), __VA_ARGS__)
__printf(3, 4) void status_print_to(char *field, size_t size, const char *format, ...);
__printf(3, 4) bool status_read_to(char *field, size_t size, const char *path, ...);

/* A row with nothing known but this, over RDMA. */
struct status_storage storage_new(enum protocol_id protocol, enum side side, const char *kind,
				  const char *name);

/*
 * Collects rows whose requests are those of block devices: the folders in sysfs that
 * match @disks, which may be NULL. storage_watch() takes both readings, puts the rows,
 * and empties @list.
 */
void storage_add(struct status_list *list, const struct status_storage *storage, const char *disks);
void storage_watch(struct status_list *list, struct status_sink *sink);

#endif
