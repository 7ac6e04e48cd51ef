// SPDX-License-Identifier: GPL-2.0
/* Stands in for top_screen.c in a build without ncurses. */
#include "output/top.h"

struct top_screen *top_screen_open(struct top_view *view)
{
	die("this rdmatrace was built without ncurses; use --batch");
}

void top_screen_close(struct top_screen *screen)
{
}

void top_screen_update(struct top_screen *screen)
{
}

bool top_screen_poll(struct top_screen *screen)
{
	return false;
}
