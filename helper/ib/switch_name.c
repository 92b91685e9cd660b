#include "ib/switch_name.h"

#include <string.h>

struct switch_name switch_get_name(const char *description)
{
	const char *start =
		text_starts_with(description, "MF") ? strchr(description, ';') : nullptr;
	const char *model = start ? strchr(start, ':') : nullptr;
	const char *slot = model ? strchr(model, '/') : nullptr;
	struct switch_name name;

	if (slot && model > start + 1)
		TEXT_SET(name.text, "%.*s%s", (int)(model - start - 1), start + 1,
			 strcmp(slot, "/U1") ? slot : "");
	else
		TEXT_SET(name.text, "%s", description);
	return name;
}
