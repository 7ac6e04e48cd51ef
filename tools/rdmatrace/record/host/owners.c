// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/table.h"
#include "model/recording.h"
#include "record/host/owners.h"

#define POD_UID_LEAST	32		/* a static pod's is a hash, with no dashes */
#define KTHREADD_PID	2
/* Past these, the oldest is looked up or noted once more. */
#define NOTES_MAX	16384
#define USERS_MAX	4096
/* A reader forgets threads too, if many others come and go. */
#define NOTE_LIFE_NS	(60 * NSEC_PER_SEC)
/* A process with more open files than this has them listed at most once a second. */
#define FEW_FILES	64

enum note_kind { NOTE_THREAD, NOTE_FILE };

/* What was last said about something. */
struct owner_note {
	struct entry entry;
	u64 content;
	s64 time_ns;
};

/* The last listing of a process's open files. */
struct file_scan {
	struct entry entry;
	s64 event_ns;			/* that it was made for */
	s64 good_until_ns;		/* a later event may be for a file that was opened since */
};

struct user_name {
	struct entry entry;
	char name[LOGIN_NAME_MAX];
};

struct owners {
	struct fact_sink sink;
	struct live_pages *pages;
	bool with_files;
	s64 restart_ns;
	struct table notes, scans, users;
};

static void add_to_page(struct fact_sink *sink, const char *line)
{
	page_notes_add(container_of(sink, struct owners, sink)->pages->notes, line);
}

/* Pages come one CPU after another, so a note may be needed earlier than it was given. */
static bool needs_note(struct owners *owners, enum note_kind kind, u64 id, u64 content, s64 time_ns)
{
	struct owner_note *note = table_get(&owners->notes, kind, id);

	if (note && note->content == content && time_ns - note->time_ns < NOTE_LIFE_NS &&
	    note_covers(note->time_ns, time_ns, owners->restart_ns))
		return false;
	note = note ?: table_new_evicting(&owners->notes, sizeof(*note), NOTES_MAX, kind, id);
	note->content = content;
	note->time_ns = time_ns;
	return true;
}

const char *owners_user_name(struct owners *owners, uid_t uid)
{
	struct user_name *user = table_get(&owners->users, uid, 0);
	const struct passwd *account;

	if (user)
		return user->name;
	user = table_new_evicting(&owners->users, sizeof(*user), USERS_MAX, uid, 0);
	account = getpwuid(uid);
	if (account)
		snprintf(user->name, sizeof(user->name), "%s", account->pw_name);
	else
		snprintf(user->name, sizeof(user->name), "%u", uid);
	return user->name;
}

/* The kubelet keeps a pod's logs in a folder NAMESPACE_NAME_UID. */
static char *name_pod(char *uid, const char *pod_logs)
{
	glob_t found;
	char *job;

	/* In a systemd slice's name, dashes are underscores. */
	for (char *at = uid; (at = strchr(at, '_'));)
		*at = '-';
	found = find_paths("%s/*_*_%s", pod_logs, uid);
	job = xasprintf("pod:%s", found.gl_pathc ? basename(found.gl_pathv[0]) : uid);
	if (found.gl_pathc) {
		*strrchr(job, '_') = '\0';
		*strchr(job, '_') = '/';
	}
	globfree(&found);
	return job;
}

/*
 *   /system.slice/slurmstepd.scope/job_4711/step_0/user/task_0
 *   /slurm/uid_1000/job_4711/step_batch
 *   /kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod0f3c..._9d1e.slice/...
 *   /kubepods/besteffort/pod0f3c...-9d1e/...
 */
char *job_of_cgroups(const char *cgroups, const char *pod_logs)
{
	const char *slurm = strstr(cgroups, "slurm"), *pod = strstr(cgroups, "kubepods");
	char id[64];

	while (slurm && (slurm = strstr(slurm + 1, "/job_")))
		if (sscanf(slurm, "/job_%20[0-9]", id) == 1)
			return xasprintf("slurm:%s", id);
	while (pod && (pod = strstr(pod + 1, "pod")))
		if (sscanf(pod, "pod%63[0-9a-f_-]", id) == 1 && strlen(id) >= POD_UID_LEAST)
			return name_pod(id, pod_logs);
	return NULL;
}

/* The number after the line's @label in one of /proc's files; UNKNOWN if there is none. */
static s64 number_after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? (s64)strtoull(found + strlen(label), NULL, 10) : UNKNOWN;
}

/* Only on a mount whose source is "SERVER:/PATH" does a request have a file. */
static bool find_remote_device(const char *mountinfo, s64 mount_id, char device[24])
{
	char start[32];
	const char *line, *source, *end;

	snprintf(start, sizeof(start), "\n%lld ", mount_id);
	line = strtoll(mountinfo, NULL, 10) == mount_id ? mountinfo : strstr(mountinfo, start);
	if (!line || sscanf(line, "%*d %*d %23s", device) != 1)
		return false;
	end = strchrnul(line + 1, '\n');
	source = strstr(line, " - ");
	return source && source < end && memmem(source, end - source, ":/", strlen(":/"));
}

/* To stat() the file could ask its server. Since Linux 5.14, fdinfo has the inode too. */
static void note_file(struct owners *owners, s32 pid, const char *fd, char **mountinfo, s64 time_ns)
{
	char link[64], path[PATH_MAX] = "", device[24], *info, *text;
	s64 inode, mount_id;

	snprintf(link, sizeof(link), "/proc/%d/fd/%.20s", pid, fd);
	if (readlink(link, path, sizeof(path) - 1) < 0 || *path != '/')
		return;
	info = read_text("/proc/%d/fdinfo/%s", pid, fd);
	inode = number_after(info, "\nino:");
	mount_id = number_after(info, "\nmnt_id:");
	free(info);
	*mountinfo = *mountinfo ?: read_text("/proc/%d/mountinfo", pid);
	if (!known(inode) || !*mountinfo || !find_remote_device(*mountinfo, mount_id, device))
		return;
	text = xasprintf("%s %llu %s", device, (u64)inode, fact_word(path).text);
	if (needs_note(owners, NOTE_FILE, hash_bytes(text, strlen(text)), 0, time_ns))
		fact_write(&owners->sink, "file", "%s", text);
	free(text);
}

static void note_files(struct owners *owners, s32 pid, s64 time_ns)
{
	struct file_scan *scan = table_get(&owners->scans, pid, 0);
	char folder[32], *mountinfo = NULL;
	const struct dirent *entry;
	unsigned int count = 0;
	DIR *fds;

	if (scan && time_ns < scan->good_until_ns &&
	    note_covers(scan->event_ns, time_ns, owners->restart_ns))
		return;
	scan = scan ?: table_new_evicting(&owners->scans, sizeof(*scan), NOTES_MAX, pid, 0);
	scan->event_ns = time_ns;
	scan->good_until_ns = live_now();
	snprintf(folder, sizeof(folder), "/proc/%d/fd", pid);
	fds = opendir(folder);
	for (; fds && (entry = readdir(fds)); count++)
		note_file(owners, pid, entry->d_name, &mountinfo, time_ns);
	if (count > FEW_FILES)
		scan->good_until_ns += NSEC_PER_SEC;
	if (fds)
		closedir(fds);
	free(mountinfo);
}

static void note_thread(struct owners *owners, s32 tid, s32 pid, uid_t uid, s64 time_ns)
{
	char *cgroups = read_text("/proc/%d/cgroup", tid), *name = read_line("/proc/%d/comm", pid);
	char *job = cgroups ? job_of_cgroups(cgroups, POD_LOGS) : NULL;
	char *text = xasprintf("%d %s %s %s", pid, fact_word(owners_user_name(owners, uid)).text,
			       fact_word(job).text, fact_word(name).text);

	if (cgroups && name &&
	    needs_note(owners, NOTE_THREAD, tid, hash_bytes(text, strlen(text)), time_ns))
		fact_write(&owners->sink, "thread", "%d %lld %s", tid, live_now(), text);
	free(text);
	free(job);
	free(name);
	free(cgroups);
}

/* Kernel threads work for everybody, and so get no note. */
static void look_at_thread(void *context, s32 tid, s64 time_ns)
{
	struct owners *owners = context;
	char *status = read_text("/proc/%d/status", tid);
	const char *uids = status ? strstr(status, "\nUid:") : NULL;
	s64 pid = number_after(status, "\nTgid:");
	unsigned int effective;

	if (uids && sscanf(uids, " Uid: %*u %u", &effective) == 1 && pid > 0 &&
	    pid != KTHREADD_PID && number_after(status, "\nPPid:") != KTHREADD_PID) {
		note_thread(owners, tid, pid, effective, time_ns);
		if (owners->with_files)
			note_files(owners, pid, time_ns);
	}
	free(status);
}

struct owners *owners_new(struct live_pages *pages, bool with_files)
{
	struct owners *owners = xzalloc(sizeof(*owners));

	owners->sink.write = add_to_page;
	owners->pages = pages;
	owners->with_files = with_files;
	process_names_watch(pages->names, look_at_thread, owners);
	return owners;
}

void owners_restart(struct owners *owners, s64 time_ns)
{
	owners->restart_ns = time_ns;
	process_names_restart(owners->pages->names, time_ns);
}

void owners_free(struct owners *owners)
{
	process_names_watch(owners->pages->names, NULL, NULL);
	table_delete_all(&owners->notes);
	table_delete_all(&owners->scans);
	table_delete_all(&owners->users);
	free(owners);
}
