// SPDX-License-Identifier: GPL-2.0
#include "view/source.h"

void view_set_source(struct table *table, const struct source *source, const char *remark)
{
	union cell *cells = table->rows.at[table->rows.count - 1] + table_column(table, "file");

	if (table->rows.count == 1)
		table_hide(table, "source");
	if (!source) {
		table_blank(table, "file");
		table_blank(table, "line");
		return;
	}
	cells[0].text = source->file;
	cells[1].number = source->line;
	cells[2].text = arena_printf(&table->arena, "%s:%llu%s", source->short_file, source->line,
				     remark);
	table_show(table, "source");
}
