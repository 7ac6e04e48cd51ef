// SPDX-License-Identifier: GPL-2.0
/* Shows top's text on a terminal, and takes its keys. */
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "output/text.h"
#include "output/top.h"

#define ESCAPE		27
#define ESCAPE_WAIT_MS	50
#define SIDE_STEP	16

static const char overview_keys[] =
	"q quit  sort: r t l e n  Up/Down Enter open request  f findings  ? help";
static const char page_keys[] = "q or Esc back  arrows scroll";

static const char help[] =
	"Keys\n"
	"\n"
	"  r t l e n    sort by rate, throughput, latency (p99), errors or name\n"
	"  Up, Down     choose a slow request\n"
	"  Enter        open it, with the time that it spent in each stage\n"
	"  f            the findings in full\n"
	"  Left, Right  scroll sideways\n"
	"  Space        hold the picture; tracing goes on\n"
	"  q            go back, or quit\n"
	"\n"
	"Columns\n"
	"\n"
	"  credits      requests in flight now, and the most that the peer allows\n"
	"  stage        where requests spent most of their time\n"
	"  who          a process, or on a server a client; pid is shown if there is just one\n"
	"  slow request the slowest of about the last minute, answered or not\n";

static const char sort_keys[SORT_COUNT] = {
	[SORT_RATE] = 'r',
	[SORT_THROUGHPUT] = 't',
	[SORT_LATENCY] = 'l',
	[SORT_ERRORS] = 'e',
	[SORT_NAME] = 'n',
};

struct top_screen {
	struct top_view *view;
	SCREEN *terminal;

	/* All is kept as text, since the data changes under a picture that is held. */
	char *overview;
	struct top_layout layout;
	char *waterfalls[RECENT_SLOW_MAX];
	unsigned int selected;
	bool held;

	char *page;			/* shown in place of the overview; or NULL */
	int top, left;
};

static void restore_terminal(void)
{
	if (stdscr && !isendwin())
		endwin();
}

struct top_screen *top_screen_open(struct top_view *view)
{
	struct top_screen *screen = xzalloc(sizeof(*screen));

	setlocale(LC_CTYPE, "");
	screen->view = view;
	screen->terminal = newterm(NULL, stdout, stdin);
	if (!screen->terminal)
		die("cannot drive a terminal of type '%s'; set TERM, or use --batch",
		    getenv("TERM") ?: "");
	atexit(restore_terminal);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_WAIT_MS);
	top_screen_update(screen);
	return screen;
}

void top_screen_close(struct top_screen *screen)
{
	restore_terminal();
	delscreen(screen->terminal);
	for (size_t i = 0; i < ARRAY_SIZE(screen->waterfalls); i++)
		free(screen->waterfalls[i]);
	free(screen->overview);
	free(screen->page);
	free(screen);
}

/* Replaces *@text with what is written to the stream before it is closed. */
static FILE *rewrite(char **text)
{
	static size_t length;
	FILE *out;

	free(*text);
	out = open_memstream(text, &length);
	if (!out)
		die("out of memory");
	return out;
}

static void take_picture(struct top_screen *screen)
{
	const struct recent *recent = screen->view->recent;
	FILE *out = rewrite(&screen->overview);

	screen->view->height = max64(LINES - 1, 1);
	screen->layout = top_write_text(out, screen->view);
	fclose(out);
	for (unsigned int i = 0; i < screen->layout.slow_count; i++) {
		out = rewrite(&screen->waterfalls[i]);
		text_write_waterfall(out, recent->total.session, &recent->slow.requests[i]);
		fclose(out);
	}
	screen->selected = min64(screen->selected, max64(screen->layout.slow_count - 1LL, 0));
}

/* Draws what fits of a line, which ends at a newline, without wrapping. */
static void draw_line(int row, const char *text, int left)
{
	size_t length = strcspn(text, "\n");
	mbstate_t state = {};

	for (int column = -left; length;) {
		wchar_t character;
		size_t size = mbrtowc(&character, text, length, &state);
		int width = size > length ? -1 : wcwidth(character);

		if (width < 0) {
			state = (mbstate_t){};
			character = L'?';
			size = 1;
			width = 1;
		}
		if (column + width > COLS)
			break;
		if (column >= 0)
			mvaddnwstr(row, column, &character, 1);
		column += width;
		text += size;
		length -= size;
	}
}

static int count_lines(const char *text)
{
	int lines = 0;

	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}

static void mark_overview(const struct top_screen *screen)
{
	const struct top_layout *layout = &screen->layout;

	for (unsigned int i = 0; i < layout->heading_count; i++)
		mvchgat(layout->headings[i], 0, -1, A_BOLD, 0, NULL);
	if (layout->slow_count)
		mvchgat(layout->first_slow + screen->selected, 0, -1, A_REVERSE, 0, NULL);
}

static void draw(struct top_screen *screen)
{
	const char *text = screen->page ?: screen->overview;

	screen->top = max64(min64(screen->top, count_lines(text) - (LINES - 1)), 0);
	erase();
	for (int row = -screen->top; *text && row < LINES - 1; row++) {
		if (row >= 0)
			draw_line(row, text, screen->left);
		text = strchrnul(text, '\n');
		text += !!*text;
	}
	if (screen->page) {
		draw_line(LINES - 1, page_keys, 0);
	} else {
		mark_overview(screen);
		draw_line(LINES - 1, screen->held ? "HELD; Space goes on" : overview_keys, 0);
	}
	mvchgat(LINES - 1, 0, -1, A_REVERSE, 0, NULL);
	refresh();
}

void top_screen_update(struct top_screen *screen)
{
	if (!screen->held)
		take_picture(screen);
	draw(screen);
}

/* NULL goes back to the overview. */
static void open_page(struct top_screen *screen, const char *text)
{
	free(screen->page);
	screen->page = text ? xstrdup(text) : NULL;
	screen->top = 0;
	screen->left = 0;
}

static void open_findings(struct top_screen *screen)
{
	const struct summary *total = &screen->view->recent->total;
	char *text = NULL;
	FILE *out = rewrite(&text);

	for (unsigned int i = 0; i < total->finding_count; i++)
		text_write_finding(out, total, &total->findings[i]);
	if (!total->finding_count)
		fputs("No findings.\n", out);
	fclose(out);
	open_page(screen, text);
	free(text);
}

static void page_key(struct top_screen *screen, int key)
{
	if (key == 'q' || key == ESCAPE || key == '\n')
		open_page(screen, NULL);
	else if (key == KEY_UP || key == KEY_DOWN)
		screen->top += key == KEY_UP ? -1 : 1;
	else if (key == KEY_PPAGE || key == KEY_NPAGE)
		screen->top += (key == KEY_PPAGE ? -1 : 1) * (LINES - 2);
}

static void overview_key(struct top_screen *screen, int key)
{
	for (enum top_sort sort = 0; sort < SORT_COUNT; sort++) {
		if (key == sort_keys[sort]) {
			screen->view->sort = sort;
			screen->held = false;
		}
	}
	if (key == KEY_UP && screen->selected)
		screen->selected--;
	else if (key == KEY_DOWN && screen->selected + 1 < screen->layout.slow_count)
		screen->selected++;
	else if ((key == '\n' || key == KEY_ENTER) && screen->layout.slow_count)
		open_page(screen, screen->waterfalls[screen->selected]);
	else if (key == 'f')
		open_findings(screen);
	else if (key == '?' || key == 'h')
		open_page(screen, help);
	else if (key == ' ')
		screen->held = !screen->held;
}

bool top_screen_poll(struct top_screen *screen)
{
	bool changed = false;

	for (int key; (key = getch()) != ERR; changed = true) {
		if (key == 'q' && !screen->page)
			return false;
		if (key == KEY_LEFT || key == KEY_RIGHT)
			screen->left = max64(screen->left + (key == KEY_LEFT ? -1 : 1) * SIDE_STEP,
					     0);
		else if (screen->page)
			page_key(screen, key);
		else
			overview_key(screen, key);
	}
	if (changed)
		top_screen_update(screen);
	return true;
}
