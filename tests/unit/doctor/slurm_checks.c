/* Checks of Slurm settings that the test cluster's release of Slurm does not have. */
#include "doctor/doctor.h"
#include "support/unit.h"

static const struct {
	uint32_t timeout_s;
	int64_t resume_test_s;
	const char *expected;
} timeouts[] = {
	{ 60, 10, "" },
	{ 30, 10, "" },
	{ 29, 10, "the health check may take 30s, and HealthCheckTimeout is 29s" },
	{ 20, 0, "" },
	{ 19, 0, "the health check may take 20s, and HealthCheckTimeout is 19s" },
};

START_TEST(the_health_check_timeout_must_cover_a_run_and_its_resume_test)
{
	static struct installation installation = {
		.node = "n1",
		.slurm = { .health_check_program = "/bin/true", .health_check_interval_s = 300 },
	};
	struct check_result result = {};
	const char *actual = "";

	installation.slurm.health_check_timeout_s = timeouts[_i].timeout_s;
	installation.config.policy.resume_test_s = timeouts[_i].resume_test_s;
	doctor_check_health_check(&installation, &result);
	for (size_t i = 0; i < result.findings.count; i++)
		if (result.findings.items[i].code == FINDING_INSTALL_HEALTH_CHECK_TIMEOUT)
			actual = result.findings.items[i].fault;
	ck_assert_str_eq(actual, timeouts[_i].expected);
	findings_free(&result.findings);
}
END_TEST

Suite *create_suite(void)
{
	Suite *suite = suite_create("doctor_slurm_checks");
	TCase *tests = tcase_create("doctor_slurm_checks");

	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, the_health_check_timeout_must_cover_a_run_and_its_resume_test, 0,
			    ARRAY_SIZE(timeouts));
	suite_add_tcase(suite, tests);
	return suite;
}
