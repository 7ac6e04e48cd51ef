// SPDX-License-Identifier: GPL-2.0
/*
 * Says whose each request is, from what the recorder noted about its host.
 *
 * A protocol knows only the thread that made a request. A note gives that thread's
 * process, user and job. A process that ended before the recorder could look at it has
 * no note, and takes after its parent:
 *
 *	thread=700 ... 700 alice slurm:42 bash
 *	bash-700	task_newtask: pid=701		701 is bash, of alice, in slurm:42
 *	bash-701	task_rename: newcomm=dd		701 is dd
 *	dd-701		rpc_task_begin			a request of dd, alice, slurm:42
 */
#include <sched.h>
#include <string.h>

#include "protocol/common/pending.h"
#include "protocol/recording_state.h"

/* Past these the oldest is forgotten. The recorder repeats a note each minute of activity. */
#define THREADS_MAX	65536
#define FILES_MAX	65536
#define CLIENTS_MAX	65536
/* Counted under each of their keys. Past this, the results are partial. */
#define MOUNTS_MAX	262144

struct thread_owner {
	struct entry entry;
	s32 pid;
	const char *process, *user, *job;
	s64 noted_ns;			/* when the recorder looked, on the host's clock; or 0 */
};

/* A mount under one of its keys. */
struct owner_alias {
	struct entry entry;
	struct recorded_mount *target;	/* NULL if there are several */
};

enum alias_kind { MOUNT_OF_DEVICE, MOUNT_OF_ID, MOUNT_OF_SERVER };

/* A server holds a call for a while in case its client's half comes, so the time matters. */
struct export_client {
	struct entry entry;
	const char *export, *earlier;	/* NULL if it uses several */
	s64 changed_ns;
};

struct named_file {
	struct entry entry;
	char path[];			/* interned only if a request needs it */
};

/* Takes the next word, and undoes its escapes. NULL for "-". */
static char *take_word(char **rest)
{
	char *word = strsep(rest, " ");

	if (!word || !*word || !strcmp(word, "-"))
		return NULL;
	unescape_word(word);
	return word;
}

static const char *take_name(char **rest)
{
	const char *word = take_word(rest);

	return word ? intern_string(word) : NULL;
}

static struct thread_owner *find_thread(const struct recorded_host *host, s32 tid)
{
	return table_get(&host->threads, (u32)tid, 0);
}

static struct thread_owner *renew_thread(struct recorded_host *host, s32 tid)
{
	table_delete(&host->threads, find_thread(host, tid));
	return table_new_evicting(&host->threads, sizeof(struct thread_owner), THREADS_MAX,
				  (u32)tid, 0);
}

static void take_after_parent(struct recorded_host *host, const struct thread_fork *fork)
{
	const struct thread_owner *found = find_thread(host, fork->parent);
	struct thread_owner parent, *child;

	if (!found) {
		table_delete(&host->threads, find_thread(host, fork->child));
		return;
	}
	parent = *found;
	child = renew_thread(host, fork->child);
	child->pid = fork->same_process ? parent.pid : fork->child;
	child->process = fork->same_process ? parent.process : fork->process;
	child->job = parent.job;
	/* A child of root's may have become any user, and no event shows that. */
	if (fork->same_process || (parent.user && strcmp(parent.user, "root") != 0))
		child->user = parent.user;
}

/* "TID TIME PID USER JOB NAME" */
void recording_read_thread(struct recorded_host *host, char *value)
{
	struct thread_owner *thread;
	u64 tid, time, pid;

	if (!fact_number(take_word(&value), &tid) || !fact_number(take_word(&value), &time) ||
	    !fact_number(take_word(&value), &pid) || tid > INT32_MAX || pid > INT32_MAX || !pid)
		return;
	thread = renew_thread(host, tid);
	thread->noted_ns = time;
	thread->pid = pid;
	thread->user = take_name(&value);
	thread->job = take_name(&value);
	thread->process = take_name(&value);
	/* A note comes just after the first event of its page, which can be this thread's fork. */
	if (host->last_fork.child == (s32)tid)
		host->last_fork = (struct thread_fork){};
	else if (host->last_fork.parent == (s32)tid && host->last_fork.time_ns == host->now_ns)
		take_after_parent(host, &host->last_fork);
}

/* Names are interned only for processes, since programs number their threads without end. */
void recording_thread_forked(struct recorded_host *host, s32 tid, const struct event *event)
{
	bool same_process = event_number(event, SLOT_FLAGS) & CLONE_THREAD;
	const struct thread_owner *child = find_thread(host, tid);

	/* A note can stand a little before the thread's birth. An older one is of a namesake. */
	if (child && child->noted_ns >= event->own_time)
		return;
	host->last_fork = (struct thread_fork){
		event->pid, tid, event->time, same_process,
		same_process ? NULL : event_string(event, SLOT_NAME),
	};
	take_after_parent(host, &host->last_fork);
}

void recording_thread_renamed(struct recorded_host *host, s32 tid, const struct event *event)
{
	struct thread_owner *thread = find_thread(host, tid);

	/* Some kernels do not say which thread it was, and one can rename another. */
	if (thread && thread->pid == tid && thread->process == event_string(event, SLOT_OLD_NAME))
		thread->process = event_string(event, SLOT_NAME);
}

void recording_thread_in_process(struct recorded_host *host, const struct event *event)
{
	struct thread_owner *thread = find_thread(host, event->pid);

	if (!thread || thread->pid != event->tgid) {
		thread = renew_thread(host, event->pid);
		thread->pid = event->tgid;
	}
	if (event->pid == event->tgid && !thread->noted_ns)
		thread->process = event_process(event);
}

static struct recorded_mount *find_alias(const struct recorded_host *host, enum alias_kind kind,
					 u64 key)
{
	const struct owner_alias *alias = table_get(&host->aliases, kind, key);

	return alias ? alias->target : NULL;
}

static void set_alias(struct recorded_host *host, enum alias_kind kind, u64 key,
		      struct recorded_mount *target)
{
	struct owner_alias *alias = table_get(&host->aliases, kind, key);

	if (!alias)
		alias = session_table_new(host->session, &host->aliases, sizeof(*alias), MOUNTS_MAX,
					  "mounts of one host", kind, key);
	if (alias)
		alias->target = target;
}

static bool same_mount(const struct recorded_mount *a, const struct recorded_mount *b)
{
	return a && a->path == b->path && a->export == b->export && a->is_rdma == b->is_rdma &&
	       a->server.host == b->server.host;
}

/*
 * The kernel reuses devices and the ids of RPC clients. So a new mount ends the @old one
 * of its device, and casts doubt on every id that was only inferred.
 */
static void forget_stale_aliases(struct recorded_host *host, const struct recorded_mount *old)
{
	struct owner_alias *alias;

	if (!old && !host->inferred_ids)
		return;
	table_for_each(alias, &host->aliases, entry)
		if ((old && alias->target == old) ||
		    (alias->entry.key[0] == MOUNT_OF_ID && !known(alias->target->id)))
			table_delete(&host->aliases, alias);
	host->inferred_ids = false;
}

static void add_mount(struct recorded_host *host, struct recorded_mount read, char *other_ids)
{
	uintptr_t server = (uintptr_t)read.server.host;
	struct recorded_mount *mount;
	bool alone;
	u64 id;

	mount = find_alias(host, MOUNT_OF_DEVICE, (uintptr_t)read.device);
	if (same_mount(mount, &read) && mount->id == read.id)
		return;
	forget_stale_aliases(host, mount);
	if (table_count(&host->aliases) >= MOUNTS_MAX) {
		session_over_limit(host->session, "mounts of one host", MOUNTS_MAX);
		return;
	}
	if (!mount) {
		mount = xzalloc(sizeof(*mount));
		LL_PREPEND(host->mounts, mount);
	}
	read.next = mount->next;
	*mount = read;

	set_alias(host, MOUNT_OF_DEVICE, (uintptr_t)mount->device, mount);
	if (known(mount->id))
		set_alias(host, MOUNT_OF_ID, mount->id, mount);
	while (fact_number(strsep(&other_ids, ","), &id))
		set_alias(host, MOUNT_OF_ID, id, mount);
	if (!mount->is_rdma || known(mount->id))
		return;
	alone = !table_find(&host->aliases, MOUNT_OF_SERVER, server) ||
		same_mount(find_alias(host, MOUNT_OF_SERVER, server), mount);
	set_alias(host, MOUNT_OF_SERVER, server, alone ? mount : NULL);
}

/* "DEVICE ID,... TRANSPORT SERVER PORT EXPORT PATH" */
void recording_read_mount(struct recorded_host *host, char *value)
{
	struct recorded_mount mount = { .device = take_name(&value) };
	char *ids = take_word(&value);
	u64 number;

	mount.id = fact_number(strsep(&ids, ","), &number) ? (s64)number : UNKNOWN;
	mount.is_rdma = !strncmp(take_word(&value) ?: "", "rdma", strlen("rdma"));
	mount.server.host = take_name(&value);
	mount.server.port = fact_number(take_word(&value), &number) ? (u16)number : 0;
	mount.export = take_name(&value);
	mount.path = take_name(&value);
	if (mount.device && mount.path)
		add_mount(host, mount, ids);
}

/* "CLIENT PATH" */
void recording_read_export(struct recorded_host *host, char *value)
{
	uintptr_t address = (uintptr_t)take_name(&value);
	struct export_client *client = table_get(&host->clients, address, 0);
	const char *export = take_name(&value);

	if (!address)
		return;
	client = client ?: table_new_evicting(&host->clients, sizeof(*client), CLIENTS_MAX, address,
					      0);
	if (client->export == export)
		return;
	client->earlier = client->export;
	client->export = export;
	client->changed_ns = host->now_ns;
}

/* "DEVICE INODE PATH" */
void recording_read_file(struct recorded_host *host, char *value)
{
	uintptr_t device = (uintptr_t)take_name(&value);
	struct named_file *file;
	const char *path;
	u64 inode;

	path = fact_number(take_word(&value), &inode) ? take_word(&value) : NULL;
	if (!path || !device)
		return;
	table_delete(&host->files, table_get(&host->files, device, inode));
	file = table_new_evicting(&host->files, sizeof(*file) + strlen(path) + 1, FILES_MAX, device,
				  inode);
	memcpy(file->path, path, strlen(path));
}

static void name_process(const struct recorded_host *host, struct request *request)
{
	const struct thread_owner *thread = find_thread(host, request->pid), *leader;

	if (!thread)
		return;
	leader = thread->process ? thread : find_thread(host, thread->pid);
	request->tid = request->pid;
	request->pid = thread->pid;
	request->process = leader && leader->process ? leader->process : request->process;
	request->user = thread->user;
	request->job = thread->job;
}

/*
 * Linux before 6.5 does not show a mount's RPC client. There a request that has a device
 * tells it for the others, and a server that is mounted just once leaves no choice.
 */
static const struct recorded_mount *find_mount(struct recorded_host *host,
					       const struct request *request)
{
	const struct recorded_mount *by_id = find_alias(host, MOUNT_OF_ID, request->mount_id);
	struct recorded_mount *mount;

	mount = request->device ? find_alias(host, MOUNT_OF_DEVICE, (uintptr_t)request->device) :
				  NULL;
	if (mount && mount != by_id && known(request->mount_id) && !known(mount->id)) {
		set_alias(host, MOUNT_OF_ID, request->mount_id, mount);
		host->inferred_ids = true;
	}
	if (mount || by_id || !request->connection || !request->connection->server.host)
		return mount ?: by_id;
	return find_alias(host, MOUNT_OF_SERVER, (uintptr_t)request->connection->server.host);
}

static void name_mount(struct recorded_host *host, struct request *request)
{
	const struct recorded_mount *mount = find_mount(host, request);
	const struct named_file *file;

	if (!mount)
		return;
	request->mount = request->mount ?: mount->path;
	request->export = request->export ?: mount->export;
	file = table_get(&host->files, (uintptr_t)mount->device, request->file_id);
	if (file && !request->file)
		request->file = intern_string(file->path);
}

static void name_export(const struct recorded_host *host, struct request *request)
{
	const struct export_client *client;

	client = table_get(&host->clients, (uintptr_t)request->connection->client.host, 0);
	if (!client)
		return;
	if (client->earlier && known(request->start_ns) && request->start_ns < client->changed_ns)
		request->export = client->earlier;
	else
		request->export = client->export;
}

void recording_name_owners(struct recorded_host *host, struct request *request)
{
	const struct protocol_info *info = protocol_info(request->protocol);

	if (!info->in_kernel)
		return;
	if (request->pid && !request->tid)
		name_process(host, request);
	if (info->serves_disks)
		return;
	if ((request->sides & SIDE_CLIENT) && host->mounts)
		name_mount(host, request);
	else if (request->sides == SIDE_SERVER && request->connection && !request->export)
		name_export(host, request);
}

void recording_free_owners(struct recorded_host *host)
{
	struct recorded_mount *mount, *next;

	LL_FOREACH_SAFE(host->mounts, mount, next)
		free(mount);
	table_delete_all(&host->threads);
	table_delete_all(&host->aliases);
	table_delete_all(&host->clients);
	table_delete_all(&host->files);
}
