/* The output of `ibgate verify`. It lists the local ports that were selected or carried load. */
#ifndef IBGATE_VERIFY_REPORT_H
#define IBGATE_VERIFY_REPORT_H

#include <stdio.h>

#include "verify/verify.h"

void verification_print(FILE *out, const struct verify_request *request,
			const struct verification *verification);
/* The caller owns the result. */
json_t *verification_to_json(const struct verify_request *request,
			     const struct verification *verification);

#endif
