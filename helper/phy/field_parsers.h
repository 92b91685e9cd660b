/* Numbers and enumerations as NVIDIA's firmware and tools, and spreadsheets, write them. */
#ifndef IBGATE_PHY_FIELD_PARSERS_H
#define IBGATE_PHY_FIELD_PARSERS_H

#include "phy/sample.h"

struct number {
	double value;
	/* The text after the number and any spaces. Points into the parsed text. */
	const char *suffix;
	/* The ',' or '.' of "1,234": read as the decimal mark, but it may group thousands. */
	char ambiguous_separator;
	/* The power of ten of the last written digit: 14 for "1.7E+15", -2 for "0.00". */
	int exponent;
	bool has_exponent;
};

/*
 * Parses the finite number that `text` starts with. Beyond strtod(), it accepts a decimal comma,
 * grouped digits and the Unicode minus sign.
 */
bool number_parse(const char *text, struct number *number);
/* Whether `text` is empty, "N/A" or another spelling of a missing value. */
bool value_is_absent(const char *text);

/* Returns coefficient x 10^-magnitude, as ber_from_number() does. */
double ber_from_parts(double coefficient, double magnitude);
/* Returns 0 for 15E-255, which means no errors, and NAN for a value outside 0 to 1. */
double ber_from_number(double value);

/* Returns the non-negative integer that is the whole of `text`, or -1. */
int code_from_text(const char *text);
/* These take a code of the PDDR register, and return the unknown value for an undefined one. */
enum phys_state phys_from_phy_manager_code(unsigned code);
enum fec fec_from_code(unsigned code);
enum cable_kind cable_from_code(unsigned code);
/* These take a name or a code, and return the unknown value for any other text. */
enum phys_state phys_from_text(const char *text);
enum phys_state phys_from_phy_manager_text(const char *text);
enum speed speed_from_text(const char *text);
enum fec fec_from_text(const char *text);
enum cable_kind cable_from_text(const char *text);

#endif
