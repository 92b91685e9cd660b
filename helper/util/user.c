#include "util/user.h"

#include <pwd.h>

#include "util/string_util.h"

constexpr int PASSWD_BUFFER_SIZE = 16384;

struct label format_user(uint32_t user_id)
{
	struct passwd entry, *user = nullptr;
	char buffer[PASSWD_BUFFER_SIZE];
	struct label label;

	if (getpwuid_r(user_id, &entry, buffer, sizeof(buffer), &user) == 0 && user)
		TEXT_SET(label.text, "%s", user->pw_name);
	else
		TEXT_SET(label.text, "%u", user_id);
	return label;
}
