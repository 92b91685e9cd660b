/* Settings that load, and cannot have the intended effect. */
#ifndef IBGATE_CONFIG_LINT_H
#define IBGATE_CONFIG_LINT_H

#include "config/config.h"

/*
 * Appends a finding for each profile that earlier ones hide, each code that matches no finding, and
 * each silence that has expired by `now_s`. Its location is "FILE:LINE", in `detail`.
 */
void config_lint(const struct config *config, int64_t now_s, struct findings *findings);

#endif
