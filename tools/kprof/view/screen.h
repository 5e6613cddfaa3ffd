/* SPDX-License-Identifier: GPL-2.0 */
/* kprof top's view of one interval, as text and on a terminal. */
#ifndef KPROF_SCREEN_H
#define KPROF_SCREEN_H

#include "view/views.h"

/*
 * struct screen - what the user looks at
 * @profile: the interval shown, or NULL before the first
 * @sort: the key of the column to sort by
 * @focus: the label of the function whose relatives are shown, or NULL
 * @cursor: the label of the selected row, so that it stays when rows move
 * @search: only functions that match this are listed, or NULL
 * @typing: keys go into @search
 * @cursor_line: the cursor's line, to choose between two rows with that label
 * @first: the first line that is scrolled into view
 * @totals: show sums over the profile, not rates
 * @paused: the user asked to keep @profile
 */
struct screen {
	const struct profile *profile;
	const char *sort;
	char *focus, *cursor, *search;
	size_t cursor_line, first;
	bool typing, totals, paused;
};

/* The functions that ran, with rates unless @totals, sorted by @sort. */
struct table view_rates(const struct profile *profile, bool totals, const char *sort);

/* Fails, after saying why, unless there is a terminal that it can drive. */
int screen_open(void);
void screen_close(struct screen *screen);
void screen_draw(struct screen *screen);

enum screen_event { SCREEN_IDLE, SCREEN_CHANGED, SCREEN_QUIT };

/* Waits up to @ns for a key, and obeys it. */
enum screen_event screen_poll(struct screen *screen, u64 ns);

#endif
