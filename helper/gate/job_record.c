#include "gate/job_record.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "paths.h"
#include "util/file.h"
#include "util/string_util.h"
#include "util/units.h"

/* More jobs than any node runs at once. */
constexpr int JOB_RECORDS_MAX = 2048;
constexpr int RECORD_SIZE = sizeof(struct job_record) + 64;

/* "v1 START ACTION FAULTS". Release 1 wrote no action, and other keys for the faults. */
#define VERSION_PREFIX "v1 "
#define CLAIM_SUFFIX ".action"

struct path {
	char text[PATH_MAX];
};

static struct path get_directory(const char *node)
{
	struct path path = { "" };

	TEXT_SET(path.text, RUN_DIRECTORY "/%s.jobs", node);
	return path;
}

static struct path get_path(const char *node, uint32_t job, const char *suffix)
{
	struct path path = get_directory(node);

	TEXT_ADD(path.text, "/%" PRIu32 "%s", job, suffix);
	return path;
}

void job_record_write(const char *node, uint32_t job, const struct job_record *record)
{
	char text[RECORD_SIZE];
	struct error ignored;

	TEXT_SET(text, VERSION_PREFIX "%" PRId64 " %s %s\n", record->start_s,
		 record->action ? record->action->name : "default", record->known_faults);
	if (file_make_directories(get_directory(node).text, &ignored))
		file_replace(get_path(node, job, "").text, text, strlen(text), 0644, WRITE_ATOMIC,
			     &ignored);
}

bool job_record_read(const char *node, uint32_t job, struct job_record *record)
{
	char text[RECORD_SIZE];
	char *rest;

	*record = (struct job_record){};
	if (!file_read_line(AT_FDCWD, get_path(node, job, "").text, text, sizeof(text)) ||
	    !text_starts_with(text, VERSION_PREFIX))
		return false;
	record->start_s = strtoll(text + strlen(VERSION_PREFIX), &rest, 10);
	rest = text_trim(rest);
	record->action = fault_action_find(strsep(&rest, " "));
	TEXT_SET(record->known_faults, "%s", rest ? rest : "");
	return true;
}

void job_record_remove(const char *node, uint32_t job)
{
	unlink(get_path(node, job, "").text);
	job_record_release_action(node, job);
}

struct job_ids job_records_list(const char *node)
{
	DIR *directory = opendir(get_directory(node).text);
	struct job_ids jobs = {};
	struct error ignored;
	uint64_t job;

	if (!directory)
		return jobs;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (parse_unsigned(entry->d_name, UINT32_MAX, &job, &ignored))
			*ARRAY_PUSH(jobs.items, jobs.count) = (uint32_t)job;
	closedir(directory);
	if (jobs.count > JOB_RECORDS_MAX)
		while (jobs.count > 0)
			job_record_remove(node, jobs.items[--jobs.count]);
	return jobs;
}

/* If the file cannot be created, the election among the job's nodes still applies. */
bool job_record_claim_action(const char *node, uint32_t job)
{
	int fd = open(get_path(node, job, CLAIM_SUFFIX).text, O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd >= 0)
		close(fd);
	return fd >= 0 || errno != EEXIST;
}

void job_record_release_action(const char *node, uint32_t job)
{
	unlink(get_path(node, job, CLAIM_SUFFIX).text);
}

bool job_record_has_action_claim(const char *node, uint32_t job)
{
	return access(get_path(node, job, CLAIM_SUFFIX).text, F_OK) == 0;
}
