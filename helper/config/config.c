#include "config/config.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/sections.h"
#include "config/string_list.h"
#include "paths.h"
#include "util/hostlist.h"
#include "util/string_util.h"
#include "util/units.h"

constexpr int CONFIG_MAX_BYTES = 4 * MEBIBYTE;

void config_set_defaults(struct config *config)
{
	struct error error;

	*config = (struct config){};
	for (const struct section *section = config_sections; section->name; section++)
		for (const struct key *key = section->keys; key->name; key++)
			if (key->default_text &&
			    !key->parse(key, key->default_text,
					(char *)config + section->offset + key->offset, &error))
				abort();
}

/* The configuration names programs that root runs, and can disable the gate. */
static bool check_file_permissions(int fd, const char *path, struct error *error)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return error_set_errno(error, "%s", path);
	if (geteuid() != 0)
		return true;
	if (status.st_uid != 0)
		return error_set(error,
				 "%s: refused, since user %u owns it and can write it: chown root",
				 path, status.st_uid);
	if ((S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
	    status.st_mode & (S_IWGRP | S_IWOTH))
		return error_set(error,
				 "%s: refused, since others can write it (mode %03o): chmod go-w",
				 path, status.st_mode & ACCESSPERMS);
	return true;
}

struct input *config_open_trusted_file(const char *path, uint64_t max_bytes, struct error *error)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0) {
		error_set_errno(error, "%s", path);
		return nullptr;
	}
	if (check_file_permissions(fd, path, error))
		return input_open_fd(fd, path, max_bytes, error);
	close(fd);
	return nullptr;
}

static bool load_file(struct config *config, const char *path, bool checks_owner,
		      struct error *error)
{
	struct input *input = (checks_owner ? config_open_trusted_file
					    : input_open)(path, CONFIG_MAX_BYTES, error);
	const bool ok = input && config_apply_file(config, input, error);

	input_close(input);
	return ok;
}

/* A dangling symlink is a file that went missing, so it counts as present. */
static bool is_absent(const char *path)
{
	return lstat(path, &(struct stat){}) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static int is_drop_in(const struct dirent *entry)
{
	return fnmatch("*.conf", entry->d_name, FNM_PERIOD) == 0;
}

static bool load_drop_ins(struct config *config, const char *directory, bool checks_owner,
			  struct error *error)
{
	const int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct dirent **entries = nullptr;
	/* LC_COLLATE is never set, so alphasort() compares bytes. */
	const int count = fd < 0 ? -1 : scandirat(fd, ".", &entries, is_drop_in, alphasort);
	bool ok = count < 0 ? error_set_errno(error, "%s", directory)
			    : !checks_owner || check_file_permissions(fd, directory, error);

	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s/%s", directory, entries[i]->d_name);

		ok = ok && load_file(config, path, checks_owner, error);
		free(path);
		free(entries[i]);
	}
	free(entries);
	if (fd >= 0)
		close(fd);
	return ok;
}

static bool load_files(struct config *config, const char *path, bool checks_owner,
		       struct error *error)
{
	char *directory = xasprintf("%s.d", path ? path : CONFIG_PATH);

	config_set_defaults(config);

	const bool ok =
		((!path && is_absent(CONFIG_PATH)) ||
		 load_file(config, path ? path : CONFIG_PATH, checks_owner, error)) &&
		(is_absent(directory) || load_drop_ins(config, directory, checks_owner, error)) &&
		config_finish(config, error);

	free(directory);
	if (!ok) {
		config_free(config);
		config_set_defaults(config);
	}
	return ok;
}

bool config_load(struct config *config, const char *path, struct error *error)
{
	return load_files(config, path, true, error);
}

bool config_load_untrusted(struct config *config, const char *path, struct error *error)
{
	return load_files(config, path, false, error);
}

static void host_profile_free(struct host_profile *section)
{
	struct profile *profile = &section->profile;

	hostset_free(section->hosts);
	string_list_free(&profile->warn);
	for (size_t i = 0; i < profile->rail_count; i++) {
		free(profile->rails[i].selector);
		string_list_free(&profile->rails[i].switches);
	}
	free(profile->rails);
	string_list_free(&profile->firmware);
	string_list_free(&profile->interfaces);
	free(profile->pkeys);
	string_list_free(&profile->ignore);
	string_list_free(&profile->devices);
	free(profile->name);
}

static void silence_free(struct silence *silence)
{
	hostset_free(silence->hosts);
	string_list_free(&silence->devices);
	string_list_free(&silence->codes);
	free(silence->name);
}

void config_free(struct config *config)
{
	for (size_t i = 0; i < config->profile_count; i++)
		host_profile_free(&config->profiles[i]);
	for (size_t i = 0; i < config->overrides.port_group_count; i++)
		host_profile_free(&config->overrides.port_groups[i]);
	for (size_t i = 0; i < config->overrides.silence_count; i++)
		silence_free(&config->overrides.silences[i]);
	for (size_t i = 0; i < config->setting_count; i++)
		free(config->settings[i].text);
	free(config->profiles);
	free(config->overrides.port_groups);
	free(config->overrides.silences);
	free(config->settings);
	string_list_free(&config->files);
	*config = (struct config){};
}

const struct profile *config_find_profile(const struct config *config, const char *node)
{
	for (size_t i = 0; i < config->profile_count; i++) {
		const struct host_profile *candidate = &config->profiles[i];

		if (!candidate->hosts || hostset_contains(candidate->hosts, node))
			return &candidate->profile;
	}
	return &config->default_profile;
}

enum gate_mode config_get_mode(const struct config *config, const char *node)
{
	const struct profile *profile = config_find_profile(config, node);

	return profile->has_mode ? profile->mode : config->policy.mode;
}

/* No message quotes the file, since messages are logged and the key is a secret. */
bool config_read_m_key(const struct config *config, uint64_t *m_key, struct error *error)
{
	const char *path = config->policy.m_key_file;

	*m_key = 0;
	if (!*path)
		return true;

	struct input *input = config_open_trusted_file(path, CONFIG_MAX_BYTES, error);
	char *text = input ? input_read_all(input, error) : nullptr;
	const char *key = text ? text_trim(text) : nullptr;
	const bool ok =
		key &&
		((strncasecmp(key, "0x", 2) == 0 &&
		  parse_unsigned(key, UINT64_MAX, m_key, error)) ||
		 error_set(error,
			   "%s:1: must hold only the key: 0x and up to 16 hexadecimal digits",
			   path));

	free(text);
	input_close(input);
	return ok;
}
