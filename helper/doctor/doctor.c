#include "doctor/doctor.h"

#include "util/clock.h"

struct finding *doctor_add_finding(struct findings *findings, enum finding_code code,
				   const char *fault, const char *detail_format, ...)
{
	struct finding *finding = findings_add(findings, code, nullptr, "%s", fault);
	va_list args;

	va_start(args, detail_format);
	text_vformat(finding->detail, sizeof(finding->detail), detail_format, args);
	va_end(args);
	return finding;
}

bool doctor_run_task(child_task *task, void *context, struct error *error)
{
	return child_run(task, context, clock_get_monotonic_ms() + DOCTOR_TIMEOUT_MS, error) ==
	       CHILD_DONE;
}
