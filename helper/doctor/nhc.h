/* How LBNL NHC reads its configuration. */
#ifndef IBGATE_DOCTOR_NHC_H
#define IBGATE_DOCTOR_NHC_H

/* Returns the path that NHC reads, to free. name is the value of its -n option, or null. */
char *nhc_get_config_path(const char *program, const char *name);
/* The check in "TARGET || CHECK", or null if the line is not for this host. Changes the line. */
char *nhc_parse_check(char *line, const char *node);
/* Returns a static message if check, which calls ibgate as program, is wrong; else null. */
const char *nhc_find_problem(const char *program, const char *check, bool follows_checks);

#endif
