/* Human-readable output: at most 100 columns, and color only on a terminal without NO_COLOR. */
#ifndef IBGATE_OUTPUT_TERMINAL_H
#define IBGATE_OUTPUT_TERMINAL_H

#include <libsmartcols.h>
#include <stdio.h>

#include "findings/finding.h"

constexpr int TERMINAL_COLUMNS = 100;

/* Prints the text in the verdict's color. */
void terminal_print_colored(FILE *out, enum verdict verdict, const char *text);
/* Prints a paragraph and a newline. It starts at `column`; later lines are indented that far. */
void terminal_print_wrapped(FILE *out, size_t column, const char *text);

/* Rewrites one status line on standard error, if that is a terminal, at most ten times a second. */
[[gnu::format(printf, 1, 2)]]
void progress_show(const char *format, ...);
void progress_clear(void);

struct table_column {
	const char *title;
	/* SCOLS_FL_RIGHT, SCOLS_FL_WRAP, SCOLS_FL_TRUNC */
	int flags;
};

struct libscols_table *table_new(FILE *out, const struct table_column *columns, size_t count);
/* `cells` has one string, or null, per column. They are copied and sanitized. */
struct libscols_line *table_add_row(struct libscols_table *table, const char *const *cells);
void table_set_cell_color(struct libscols_line *row, size_t column, enum verdict verdict);
/* Prints and frees it. */
void table_print(struct libscols_table *table);

#endif
