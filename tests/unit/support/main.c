#include <stdlib.h>

#include "support/unit.h"

int main(void)
{
	/* Check's limit of 4 s a test is too little under sanitizers on a busy machine. */
	setenv("CK_TIMEOUT_MULTIPLIER", "15", 0);

	SRunner *runner = srunner_create(create_suite());

	srunner_run_all(runner, CK_ENV);

	const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;

	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
