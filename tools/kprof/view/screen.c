// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <fnmatch.h>
#include <poll.h>
#include <regex.h>
#include <unistd.h>

#include "lib/escape.h"
#include "lib/numeral.h"
#include "model/summary.h"
#include "view/screen.h"

#define HEAD_LINES 3
#define KEY_ESCAPE 27
#define KEY_DELETE 127
/* Columns of figures are left out until names have this much room. */
#define NAME_COLUMNS 30

static const struct column rate_columns[] = {
	{ "calls", "calls/s", CELL_RATE },
	{ "self", "self%", CELL_PERCENT },
	{ "total", "total%", CELL_PERCENT },
	{ "sleep", "sleep%", CELL_PERCENT },
	{ "wait", "wait%", CELL_PERCENT },
	{ "per_call", "per call", CELL_MEAN_TIME },
	{ "p99", "p99", CELL_TIME },
	{ NULL, "", CELL_TEXT },
	{ "name", "function", CELL_TEXT },
};

static const struct column total_columns[] = {
	{ "calls", "calls", CELL_RATE },
	{ "self", "self", CELL_MEAN_TIME },
	{ "total", "total", CELL_MEAN_TIME },
	{ "sleep", "sleep", CELL_MEAN_TIME },
	{ "wait", "wait", CELL_MEAN_TIME },
	{ "per_call", "per call", CELL_MEAN_TIME },
	{ "p99", "p99", CELL_TIME },
	{ NULL, "", CELL_TEXT },
	{ "name", "function", CELL_TEXT },
};

/* For each of rate_columns[], the keyboard key that sorts by it. */
static const char sort_keys[] = "cstzwap n";

struct table view_rates(const struct profile *profile, bool totals, const char *sort)
{
	struct table table = totals ? TABLE("functions", total_columns) :
				      TABLE("functions", rate_columns);
	double elapsed_ns = max_u64(profile_elapsed_ns(profile), 1);
	double per_second = totals ? 1 : NSEC_PER_SEC / elapsed_ns;
	double percent = totals ? 1 : 100 / elapsed_ns;
	u64 noise_floor_ns = profile_number(profile, "noise_floor_ns");
	struct function *f;

	vec_for_each(f, &profile->functions) {
		const struct times *t = &f->times;

		if (!t->calls)
			continue;
		table_add(&table, REAL(t->calls * per_second), REAL(t->self_ns * percent),
			  REAL(t->total_ns * percent), REAL(t->sleep_ns * percent),
			  REAL(t->wait_ns * percent), REAL(ratio(t->total_ns, t->calls)),
			  NUMBER(function_percentile(f, 99)),
			  TEXT(function_marks(f, noise_floor_ns)), TEXT(f->full_label));
		if (function_lacks_times(f))
			table_blank_times(&table);
		else if (function_lacks_samples(f))
			table_blank(&table, "p99");
	}
	if (profile_is_estimated(profile))
		table_estimate(&table, "self");
	table_sort_by(&table, "name");
	/* Rows without times tie in any sort by a time, and then keep this order. */
	if (profile_has_untimed(profile))
		table_sort_by(&table, "calls");
	table_sort_by(&table, sort);
	return table;
}

/* @label is that of the function that the line is about, or NULL. */
struct line {
	const char *text, *label;
	bool is_title;
};

struct body {
	VEC(struct line) lines;
	struct arena arena;
};

static void add_line(struct body *body, const char *text, const char *label, bool is_title)
{
	struct line line = { arena_strdup(&body->arena, text), NULL, is_title };

	if (label)
		line.label = arena_strdup(&body->arena, label);
	vec_push(&body->lines, line);
}

/* Returns @name as it can be shown in @width columns, for the caller to free. */
static char *shortened(const char *name, int width)
{
	size_t size = 4 * strlen(name) + 1;
	char *text = xzalloc(size);

	copy_printable(text, size, name);
	shorten_printable(text, width);
	return text;
}

/* Returns the text of @table, for the caller to free. */
static char *table_text(const struct table *table)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&text, &length);

	if (!out)
		exit(fail("out of memory"));
	table_print_text(table, out, 0);
	fclose(out);
	return text;
}

/* The column of the screen at which the names start, given the text of their table. */
static int name_column(const struct table *table, const char *text)
{
	return strcspn(text, "\n") - strlen(table->columns[table->width - 1].title);
}

/* As table_text(), but without the columns that leave too little room for the names. */
static char *fitted_text(struct table *table, const char *sort)
{
	static const char *const least_needed[] = { "irq", "wait", "p99", "per_call", "sleep" };
	char *text = table_text(table);
	union cell *row;
	int wanted = 0;

	vec_for_each(row, &table->rows)
		wanted = max_u64(wanted, printable_width(row[table->width - 1].text));
	wanted = min_u64(wanted, NAME_COLUMNS);
	for (size_t i = 0; i < ARRAY_SIZE(least_needed); i++) {
		if (name_column(table, text) + wanted < COLS)
			break;
		if (streq(least_needed[i], sort) || table_column(table, least_needed[i]) < 0)
			continue;
		table_hide(table, least_needed[i]);
		free(text);
		text = table_text(table);
	}
	return text;
}

/* Adds, and frees, a table whose last column has the functions' labels. */
static void add_table(struct body *body, struct table table, const char *sort)
{
	char *text = fitted_text(&table, sort), *rest = text;
	int start = name_column(&table, text);
	union cell *row;

	add_line(body, strsep(&rest, "\n"), NULL, true);
	vec_for_each(row, &table.rows) {
		const char *label = row[table.width - 1].text;
		char *name = shortened(label, COLS - 1 - start);
		char *line = xasprintf("%.*s%s", start, strsep(&rest, "\n"), name);

		add_line(body, line, label, false);
		free(line);
		free(name);
	}
	free(text);
	table_free(&table);
}

/* Keeps the rows whose label @query matches: as text, as a pattern or as a regular expression. */
static void keep_matches(struct table *table, const char *query)
{
	regex_t regex;
	bool is_regex = !strchr(query, '[') && !regcomp(&regex, query, REG_EXTENDED | REG_ICASE);
	size_t kept = 0;
	union cell *row;

	vec_for_each(row, &table->rows) {
		const char *label = row[table->width - 1].text;
		char *name = xasprintf("%.*s", (int)strcspn(label, " #"), label);

		if (strcasestr(label, query) || !fnmatch(query, name, FNM_CASEFOLD) ||
		    (is_regex && !regexec(&regex, name, 0, NULL, 0)))
			table->rows.at[kept++] = row;
		free(name);
	}
	table->rows.count = kept;
	if (is_regex)
		regfree(&regex);
}

static void add_functions(struct body *body, const struct screen *screen)
{
	struct table table = view_rates(screen->profile, screen->totals, screen->sort);
	bool any = table.rows.count;

	if (screen->search)
		keep_matches(&table, screen->search);
	add_table(body, table, screen->sort);
	if (any && !table.rows.count)
		add_line(body, "No function that ran matches the search.", NULL, false);
}

static struct function *find_function(const struct profile *profile, const char *label)
{
	struct function *function;

	vec_for_each(function, &profile->functions) {
		if (label && streq(function->full_label, label))
			return function;
	}
	return NULL;
}

static void add_relatives(struct body *body, const struct screen *screen)
{
	const struct profile *profile = screen->profile;
	const struct function *function = find_function(profile, screen->focus);
	bool *chosen = xcalloc(profile->functions.count, sizeof(*chosen));

	if (function)
		chosen[function->index] = true;
	for (int callees = 0; callees < 2; callees++) {
		struct table table = view_relatives(profile, chosen, callees);
		char *name = shortened(screen->focus, COLS - 24);
		const char *heading;

		table_sort_by(&table, table_column(&table, screen->sort) < 0 ? "total" : screen->sort);
		heading = arena_printf(&body->arena, "%s of %s, in %s",
				       callees ? "Callees" : "Callers", name,
				       format_time(profile_elapsed_ns(profile)).text);
		add_line(body, heading, NULL, false);
		add_table(body, table, screen->sort);
		add_line(body, "", NULL, false);
		free(name);
	}
	free(chosen);
}

static struct body make_body(const struct screen *screen)
{
	struct body body = {};

	if (!screen->profile)
		add_line(&body, "Waiting for the first interval.", NULL, false);
	else if (screen->focus)
		add_relatives(&body, screen);
	else
		add_functions(&body, screen);
	return body;
}

static void free_body(struct body *body)
{
	free(body->lines.at);
	arena_free(&body->arena);
}

/* The line of the cursor, or else the first that can have it; -1 if none can. */
static long find_cursor(const struct screen *screen, const struct body *body)
{
	long first = -1, found = -1;
	struct line line;

	vec_for_each(line, &body->lines) {
		if (line.label && first < 0)
			first = line_i;
		if (line.label && screen->cursor && streq(line.label, screen->cursor) &&
		    (found < 0 || line_i <= screen->cursor_line))
			found = line_i;
	}
	return found < 0 ? first : found;
}

static __printf(3, 4) void draw_line(int y, int attributes, const char *format, ...)
{
	/* No character takes more than four bytes. */
	size_t size = 4 * COLS + 1;
	char *text = xzalloc(size), *raw;
	int length = 0;
	va_list args;

	va_start(args, format);
	raw = xvasprintf(format, args);
	va_end(args);
	copy_printable(text, size, raw);
	free(raw);

	for (int width = 0; text[length] && width < COLS - 1; width++)
		length += utf8_length(text + length) ?: 1;
	attrset(attributes);
	mvhline(y, 0, ' ' | attributes, COLS);
	mvaddnstr(y, 0, text, length);
	attrset(A_NORMAL);
	free(text);
}

static void draw_head(const struct screen *screen)
{
	const struct profile *profile = screen->profile;
	u64 elapsed_ns = profile_elapsed_ns(profile);
	struct metric *metric;
	char *losses = NULL, *caveat = summary_of_timing(profile) ?: summary_of_ranges(profile);
	bool by_calls = profile_lacks_times(profile) && !streq(screen->sort, "name");

	vec_for_each(metric, &profile->metrics) {
		if (metric_is_loss(metric) && metric->value && has_room(losses, COLS))
			xappendf(&losses, " %s=%llu", metric->name, metric->value);
	}
	draw_line(0, A_BOLD, "kprof top: %llu hooked; %s %s; by %s%s",
		  profile_number(profile, "functions_hooked"),
		  screen->totals ? "sums over" : "% of a CPU over", format_time(elapsed_ns).text,
		  by_calls ? "calls" : screen->sort, screen->paused ? "; PAUSED" : "");
	draw_line(1, A_NORMAL, "Overhead removed: %.1f%% of a CPU. Lost:%s",
		  100.0 * profile_number(profile, "overhead_ns") / max_u64(elapsed_ns, 1),
		  losses ?: " nothing.");
	if (caveat)
		draw_line(2, A_NORMAL, "%s", caveat);
	free(caveat);
	free(losses);
}

static size_t body_height(void)
{
	return LINES > HEAD_LINES + 3 ? LINES - HEAD_LINES - 1 : 2;
}

static void draw_keys(const struct screen *screen)
{
	if (screen->typing)
		draw_line(LINES - 1, A_REVERSE, "/%s_   Enter keep  Esc clear", screen->search);
	else if (screen->focus)
		draw_line(LINES - 1, A_REVERSE,
			  "Enter follow  Esc back  / search  </> sort  u sums  Space pause  q quit");
	else if (screen->search)
		draw_line(LINES - 1, A_REVERSE, "Only /%s   Esc all  Enter callers and callees  q quit",
			  screen->search);
	else
		draw_line(LINES - 1, A_REVERSE,
			  "Enter callers and callees  / search  </> sort  u sums  Space pause  q quit");
}

void screen_draw(struct screen *screen)
{
	struct body body = make_body(screen);
	long found = find_cursor(screen, &body);
	size_t cursor = found < 0 ? 0 : found, height = body_height();

	/* The body's first line stays, and the others scroll under it. */
	screen->first = min_u64(screen->first, sat_sub(cursor, 2));
	screen->first = max_u64(screen->first, sat_sub(cursor + 1, height));
	erase();
	if (screen->profile)
		draw_head(screen);
	for (size_t y = 0; y < height && screen->first + y < body.lines.count; y++) {
		size_t index = y ? screen->first + y : 0;
		const struct line *line = &body.lines.at[index];

		draw_line(HEAD_LINES + y,
			  line->is_title ? A_BOLD : line->label && index == cursor ? A_REVERSE : 0,
			  "%s", line->text);
	}
	draw_keys(screen);
	refresh();
	free_body(&body);
}

static void replace(char **text, const char *with)
{
	char *copy = with ? xstrdup(with) : NULL;

	free(*text);
	*text = copy;
}

/* Moves the cursor by @rows, and with @enter shows the relatives of its function. */
static void move_cursor(struct screen *screen, long rows, bool enter)
{
	struct body body = make_body(screen);
	long cursor = find_cursor(screen, &body), step = rows < 0 ? -1 : 1;

	for (long i = cursor + step; cursor >= 0 && rows && i >= 0 && i < (long)body.lines.count;
	     i += step) {
		if (body.lines.at[i].label) {
			cursor = i;
			rows -= step;
		}
	}
	if (cursor >= 0) {
		replace(&screen->cursor, body.lines.at[cursor].label);
		screen->cursor_line = cursor;
		if (enter && find_function(screen->profile, screen->cursor)) {
			replace(&screen->focus, screen->cursor);
			replace(&screen->cursor, NULL);
		}
	}
	free_body(&body);
}

static void shift_sort(struct screen *screen, int step)
{
	struct table table = TABLE("", rate_columns);
	size_t column = table_column(&table, screen->sort);

	do {
		column = (column + table.width + step) % table.width;
	} while (!rate_columns[column].key);
	screen->sort = rate_columns[column].key;
}

/* Returns false for a key that is no part of typing a search, such as an arrow. */
static bool type_search(struct screen *screen, int key)
{
	size_t length = strlen(screen->search);

	if (key == KEY_BACKSPACE || key == KEY_DELETE || key == '\b') {
		screen->search[length ? length - 1 : 0] = '\0';
	} else if (key == '\n' || key == '\r' || key == KEY_ENTER || key == KEY_ESCAPE) {
		screen->typing = false;
		if (key == KEY_ESCAPE || !length)
			replace(&screen->search, NULL);
	} else if (key >= ' ' && key <= UCHAR_MAX) {
		xappendf(&screen->search, "%c", key);
	} else {
		return false;
	}
	return true;
}

static void obey(struct screen *screen, int key)
{
	const char *sort = key > ' ' && key <= '~' ? strchr(sort_keys, key) : NULL;
	long page = body_height() - 1;

	if (screen->typing && type_search(screen, key))
		return;
	if (sort || key == '<' || key == '>') {
		if (sort)
			screen->sort = rate_columns[sort - sort_keys].key;
		else
			shift_sort(screen, key == '<' ? -1 : 1);
		replace(&screen->cursor, NULL);
	} else if (key == KEY_UP || key == 'k' || key == KEY_PPAGE || key == KEY_HOME) {
		move_cursor(screen, key == KEY_HOME ? -INT_MAX : key == KEY_PPAGE ? -page : -1, false);
	} else if (key == KEY_DOWN || key == 'j' || key == KEY_NPAGE || key == KEY_END) {
		move_cursor(screen, key == KEY_END ? INT_MAX : key == KEY_NPAGE ? page : 1, false);
	} else if (key == '\n' || key == '\r' || key == KEY_ENTER || key == KEY_RIGHT) {
		screen->typing = false;
		move_cursor(screen, 0, true);
	} else if (screen->focus && (key == KEY_ESCAPE || key == KEY_LEFT || key == KEY_BACKSPACE)) {
		replace(&screen->cursor, screen->focus);
		replace(&screen->focus, NULL);
	} else if (key == '/') {
		replace(&screen->focus, NULL);
		replace(&screen->search, "");
		screen->typing = true;
	} else if (key == KEY_ESCAPE) {
		replace(&screen->search, NULL);
	} else if (key == 'u') {
		screen->totals = !screen->totals;
	} else if (key == ' ') {
		screen->paused = !screen->paused;
	}
}

enum screen_event screen_poll(struct screen *screen, u64 ns)
{
	struct pollfd input = { STDIN_FILENO };
	int key;

	timeout((ns + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC);
	key = getch();
	/* After a hang-up getch() fails at once, so quit instead of spinning. */
	if ((key == 'q' && !screen->typing) || (key == ERR && poll(&input, 1, 0) > 0))
		return SCREEN_QUIT;
	if (key == ERR)
		return SCREEN_IDLE;
	obey(screen, key);
	return SCREEN_CHANGED;
}

int screen_open(void)
{
	if (!newterm(NULL, stdout, stdin))
		return fail("cannot drive the terminal \"%s\". Set TERM, or use --batch",
			    getenv("TERM") ?: "");
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(50);
	curs_set(0);
	return 0;
}

void screen_close(struct screen *screen)
{
	endwin();
	free(screen->focus);
	free(screen->cursor);
	free(screen->search);
}
