/* SPDX-License-Identifier: GPL-2.0 */
/* What only the recorder knows, as a small CTF trace beside LTTng's: when and how things ended. */
#ifndef RDMATRACE_RECORD_PROGRAM_NOTES_H
#define RDMATRACE_RECORD_PROGRAM_NOTES_H

#include "lib/base.h"

#define NOTE_TEXT_MAX	256

struct ending {
	s32 rank;			/* -1 outside a job */
	s32 status, signal;
	bool stopped;			/* the recorder was told to end, or its time was up */
	char job[NOTE_TEXT_MAX], launcher[NOTE_TEXT_MAX];
};

/* Makes @folder/recorder, and returns the descriptor for the rest; or warns and returns -1. */
int notes_open(const char *folder);
void note_ending(int notes, const struct ending *ending);
void note_save(int notes, const char *trigger);
/* Between two such folders. */
bool notes_copy(const char *from, const char *to);
void notes_close(int notes);

#endif
