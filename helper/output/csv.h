/* CSV for spreadsheets. For ibgate-tools only. */
#ifndef IBGATE_OUTPUT_CSV_H
#define IBGATE_OUTPUT_CSV_H

#include <stdio.h>

/* Prints one cell of untrusted text: sanitized, quoted if necessary, and never as a formula. */
void csv_print_text(FILE *out, const char *text);
/* Prints a line of such cells. `cells` ends with null. */
void csv_print_row(FILE *out, const char *const *cells);

#endif
