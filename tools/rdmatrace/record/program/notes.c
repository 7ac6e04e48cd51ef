// SPDX-License-Identifier: GPL-2.0
/*
 * The stream is one packet with no size, to which each note is added by one write().
 * So it is whole at any moment, however the recorder ends. Its host and clock are named
 * as LTTng names them, which puts both traces on one timeline.
 */
#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "input/ctf/packet.h"
#include "input/extent.h"
#include "lib/files.h"
#include "record/program/notes.h"

enum note_id { NOTE_START, NOTE_ENDING, NOTE_END, NOTE_SAVE };

struct note {
	size_t size;
	u8 bytes[64 + 2 * NOTE_TEXT_MAX];
};

static s64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static char *metadata(void)
{
	char *boot = read_line("/proc/sys/kernel/random/boot_id"), *text;
	char *uuid = boot ? xasprintf("uuid = \"%s\"; ", boot) : xstrdup("");
	struct utsname host = {};

	uname(&host);
	host.nodename[strcspn(host.nodename, "\"\\\n")] = '\0';
	text = xasprintf("/* CTF 1.8 */\n"
		"typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
		"typealias integer { size = 32; align = 8; signed = true; } := s32;\n"
		"trace { major = 1; minor = 8; byte_order = %s; packet.header := struct { u32 magic; }; };\n"
		"env { tracer_name = \"rdmatrace\"; hostname = \"%s\"; };\n"
		"clock { name = \"monotonic\"; %sfreq = 1000000000; offset = %lld; absolute = true; };\n"
		"typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := time;\n"
		"stream {\n"
		/* libbabeltrace2 2.1 aborts on a packet that has a clock and no time. */
		"\tpacket.context := struct { time timestamp_begin; };\n"
		"\tevent.header := struct { u32 id; time timestamp; };\n"
		"\tevent.context := struct { s32 _vpid; };\n"
		"};\n"
		"event { name = \"rdmatrace_recorder:recording_start\"; id = %d;\n"
		"\tfields := struct { string _version; }; };\n"
		"event { name = \"rdmatrace_recorder:program_end\"; id = %d;\n"
		"\tfields := struct { s32 _rank; string _job; string _launcher; s32 _status;\n"
		"\t\ts32 _signal; s32 _stopped; }; };\n"
		"event { name = \"rdmatrace_recorder:recording_end\"; id = %d;\n"
		"\tfields := struct { string _version; }; };\n"
		"event { name = \"rdmatrace_recorder:recording_saved\"; id = %d;\n"
		"\tfields := struct { string _trigger; }; };\n",
		htobe16(1) == 1 ? "be" : "le", host.nodename, uuid,
		max64(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC), 0),
		NOTE_START, NOTE_ENDING, NOTE_END, NOTE_SAVE);
	free(boot);
	free(uuid);
	return text;
}

static void put(struct note *note, const void *bytes, size_t size)
{
	memcpy(note->bytes + note->size, bytes, size);
	note->size += size;
}

static void put_number(struct note *note, u32 number)
{
	put(note, &number, sizeof(number));
}

static void put_text(struct note *note, const char *text)
{
	put(note, text, strnlen(text, NOTE_TEXT_MAX - 1));
	put(note, "", 1);
}

static void put_header(struct note *note, enum note_id id)
{
	s64 now_ns = clock_ns(CLOCK_MONOTONIC);

	put_number(note, id);
	put(note, &now_ns, sizeof(now_ns));
	put_number(note, getpid());
}

static int create(const char *folder, const char *name, const void *bytes, size_t size)
{
	char *path = xasprintf("%s/%s", folder, name);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0660);

	if (fd < 0 || !write_whole(fd, bytes, size)) {
		warning("cannot write %s: %m", path);
		if (fd >= 0)
			close(fd);
		fd = -1;
	}
	free(path);
	return fd;
}

int notes_open(const char *folder)
{
	char *own = xasprintf("%s/recorder", folder), *text = metadata();
	s64 now_ns = clock_ns(CLOCK_MONOTONIC);
	struct note note = {};
	int notes = -1, fd;

	put_number(&note, PACKET_MAGIC);
	put(&note, &now_ns, sizeof(now_ns));
	put_header(&note, NOTE_START);
	put_text(&note, RDMATRACE_VERSION);
	mkdir(own, 0770);
	fd = create(own, "metadata", text, strlen(text));
	if (fd >= 0) {
		close(fd);
		notes = create(own, "notes", note.bytes, note.size);
	}
	free(own);
	free(text);
	return notes;
}

static void add_note(int notes, const struct note *note)
{
	if (!write_whole(notes, note->bytes, note->size))
		warning("cannot note the end in the recording: %m");
}

void note_ending(int notes, const struct ending *ending)
{
	struct note note = {};

	put_header(&note, NOTE_ENDING);
	put_number(&note, ending->rank);
	put_text(&note, ending->job);
	put_text(&note, ending->launcher);
	put_number(&note, ending->status);
	put_number(&note, ending->signal);
	put_number(&note, ending->stopped);
	add_note(notes, &note);
}

void note_save(int notes, const char *trigger)
{
	struct note note = {};

	put_header(&note, NOTE_SAVE);
	put_text(&note, trigger);
	add_note(notes, &note);
}

static bool copy_file(const char *from, const char *to, const char *name)
{
	char *path = xasprintf("%s/recorder/%s", from, name);
	struct extent extent = EXTENT_NONE;
	int fd = extent_open(&extent, path) ? create(to, name, "", 0) : -1;
	bool copied = fd >= 0 && extent_copy(&extent, fd);

	if (fd >= 0)
		close(fd);
	extent_close(&extent);
	free(path);
	return copied;
}

bool notes_copy(const char *from, const char *to)
{
	char *own = xasprintf("%s/recorder", to);
	bool copied = !mkdir(own, 0770) && copy_file(from, own, "metadata") &&
		      copy_file(from, own, "notes");

	free(own);
	return copied;
}

void notes_close(int notes)
{
	struct note note = {};

	put_header(&note, NOTE_END);
	put_text(&note, RDMATRACE_VERSION);
	add_note(notes, &note);
	close(notes);
}
