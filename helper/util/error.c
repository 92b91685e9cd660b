#include "util/error.h"

#include <errno.h>
#include <string.h>

#include "util/string_util.h"

[[gnu::format(printf, 4, 0)]]
static bool format_error(struct error *error, const char *cause, int system_errno,
			 const char *format, va_list args)
{
	const int saved_errno = errno;
	struct error result = { .system_errno = system_errno };

	text_vformat(result.message, sizeof(result.message), format, args);
	if (cause)
		TEXT_ADD(result.message, ": %s", cause);
	text_sanitize(result.message);
	*error = result;
	errno = saved_errno;
	return false;
}

bool error_vset(struct error *error, const char *format, va_list args)
{
	return format_error(error, nullptr, 0, format, args);
}

bool error_set(struct error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	error_vset(error, format, args);
	va_end(args);
	return false;
}

bool error_set_errno(struct error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	format_error(error, strerror(errno), errno, format, args);
	va_end(args);
	return false;
}

bool error_add_prefix(struct error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	format_error(error, error->message, error->system_errno, format, args);
	va_end(args);
	return false;
}
