// SPDX-License-Identifier: GPL-2.0
#include <event-parse.h>
#include <fcntl.h>
#include <kbuffer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/live_names.h"

#define SLOTS			32768
#define NAME_BYTES		16
#define LINE_BYTES		(NAME_BYTES + 12)
/* A process can change its name, and a pid its process. */
#define NAME_LIFE_NS		NSEC_PER_SEC
#define ROOT_PID_NAMESPACE	0xeffffffcU

struct process_names {
	struct named_thread {
		s32 pid;
		char name[NAME_BYTES];
		s64 looked_ns;
	} slots[SLOTS];
	struct {
		int id;			/* 0, which no event has, until it is followed */
		int pid_offset, name_offset;
	} rename;
	void (*look)(void *context, s32 tid, s64 time_ns);
	void *context;
	s64 restart_ns;
};

struct process_names *process_names_new(void)
{
	struct process_names *names;
	struct stat space;

	if (!stat("/proc/self/ns/pid", &space) && space.st_ino != ROOT_PID_NAMESPACE)
		return NULL;
	names = xzalloc(sizeof(*names));
	/* This also takes the pages now, and not one by one as pids count up. */
	for (unsigned int i = 0; i < SLOTS; i++)
		names->slots[i].looked_ns = INT64_MAX;
	return names;
}

void process_names_free(struct process_names *names)
{
	free(names);
}

void process_names_follow_renames(struct process_names *names, const char *format)
{
	struct tep_handle *tep = tep_alloc();
	struct tep_format_field *pid, *name;
	struct tep_event *event = NULL;

	if (!tep)
		die("out of memory");
	tep_parse_format(tep, &event, format, strlen(format), "task");
	name = event ? tep_find_field(event, "newcomm") : NULL;
	if (names && name && name->size == NAME_BYTES) {
		pid = tep_find_field(event, "pid");
		names->rename.id = event->id;
		names->rename.pid_offset = pid ? pid->offset : RECORD_PID_OFFSET;
		names->rename.name_offset = name->offset;
	}
	tep_free(tep);
}

void process_names_watch(struct process_names *names,
			 void (*look)(void *context, s32 tid, s64 time_ns), void *context)
{
	if (!names)
		return;
	names->look = look;
	names->context = context;
}

void process_names_restart(struct process_names *names, s64 time_ns)
{
	if (names)
		names->restart_ns = time_ns;
}

static s32 pid_at(const char *field)
{
	s32 pid;

	memcpy(&pid, field, sizeof(pid));
	return pid;
}

static void set_name(struct process_names *names, s32 pid, const char *name)
{
	struct named_thread *slot = &names->slots[(u32)pid % SLOTS];

	slot->pid = pid;
	snprintf(slot->name, sizeof(slot->name), "%.*s", NAME_BYTES - 1, name);
	*strchrnul(slot->name, '\n') = '\0';
}

static void look_up(struct process_names *names, s32 pid, s64 now_ns)
{
	struct named_thread *slot = &names->slots[(u32)pid % SLOTS];
	char path[32], name[NAME_BYTES] = "";
	int fd;

	if (slot->pid == pid && note_covers(slot->looked_ns, now_ns, names->restart_ns) &&
	    now_ns - slot->looked_ns < NAME_LIFE_NS)
		return;
	slot->looked_ns = now_ns;
	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	/* One that has ended keeps the name that it had. */
	if ((fd >= 0 && read(fd, name, sizeof(name) - 1) > 0) || slot->pid != pid)
		set_name(names, pid, name);
	if (fd < 0)
		return;
	close(fd);
	if (names->look)
		names->look(names->context, pid, now_ns);
}

void process_names_learn(struct process_names *names, struct kbuffer *page, s64 now_ns)
{
	s32 last = 0;

	for (char *record = names ? kbuffer_read_event(page, NULL) : NULL; record;
	     record = kbuffer_next_event(page, NULL)) {
		s32 pid = pid_at(record + RECORD_PID_OFFSET);
		u16 id;

		memcpy(&id, record, sizeof(id));
		if (id == names->rename.id) {
			pid = pid_at(record + names->rename.pid_offset);
			set_name(names, pid, record + names->rename.name_offset);
			/* A new program often has a new user or job. */
			names->slots[(u32)pid % SLOTS].looked_ns = INT64_MAX;
			last = 0;
		} else if (pid && pid != last) {
			look_up(names, pid, now_ns);
			last = pid;
		}
	}
}

const char *process_names_find(const struct process_names *names, s32 pid)
{
	const struct named_thread *slot = names ? &names->slots[(u32)pid % SLOTS] : NULL;

	return slot && slot->pid == pid && *slot->name ? slot->name : NULL;
}

char *process_names_list(const struct process_names *names)
{
	char *list = xzalloc(SLOTS * LINE_BYTES + 1), *end = list;

	for (unsigned int i = 0; names && i < SLOTS; i++)
		if (*names->slots[i].name)
			end += snprintf(end, LINE_BYTES + 1, "%d %s\n", names->slots[i].pid,
					names->slots[i].name);
	return list;
}
