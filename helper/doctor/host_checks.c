/* The checks of this host alone. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <glob.h>
#include <infiniband/umad.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "actions/instance_lock.h"
#include "config/lint.h"
#include "doctor/doctor.h"
#include "doctor/hook_scripts.h"
#include "paths.h"
#include "util/clock.h"

/* Out of the kernel's tree, and so not in its headers. */
constexpr long LUSTRE_MAGIC = 0x0bd00bd0;
constexpr long GPFS_MAGIC = 0x47504653;
constexpr long BEEGFS_MAGIC = 0x19830326;

constexpr int STATE_FREE_BYTES_MIN = 1024 * 1024;

static bool validate_named_files(void *context, struct error *error)
{
	const struct config *config = context;
	const char *notify = config->policy.notify;
	const char *textfile = config->policy.textfile;
	g_autofree char *directory = g_path_get_dirname(textfile);
	uint64_t m_key;

	/* Other users may lack access that root has. */
	if (geteuid() != 0)
		return true;
	if (*notify && !is_executable(notify))
		return error_set(error, "notify: %s is missing or not executable", notify);
	if (*textfile && !g_str_has_suffix(textfile, ".prom"))
		return error_set(error, "textfile: node_exporter reads only files named *.prom");
	if (*textfile && strcmp(directory, STATE_DIRECTORY) != 0 && !strstr(directory, "%n") &&
	    access(directory, W_OK) != 0)
		return error_set_errno(error, "textfile: cannot write to %s", directory);
	return config_read_m_key(config, &m_key, error) || error_add_prefix(error, "m_key_file");
}

void doctor_check_config(const struct installation *installation, struct check_result *result)
{
	const struct config *config = &installation->config;
	const char *profile = config_find_profile(config, installation->node)->name;
	struct error error;

	if (!installation->has_config) {
		TEXT_SET(result->summary, "refused");
		doctor_add_finding(&result->findings, FINDING_INSTALL_CONFIG,
				   "configuration refused", "%s",
				   installation->config_error.message);
		return;
	}
	TEXT_SET(result->summary, "%s, %s%s",
		 config->files.count ? config->files.items[0] : "no file",
		 profile ? "profile " : "built-in rule", profile ? profile : "");
	if (!doctor_run_task(validate_named_files, (void *)config, &error))
		doctor_add_finding(&result->findings, FINDING_INSTALL_CONFIG,
				   "the configuration names an unusable file", "%s", error.message)
			->severity = SEVERITY_WARNING;
	config_lint(config, clock_read().wall_time_s, &result->findings);
	if (!profile && config->profile_count > 0)
		findings_add(&result->findings, FINDING_INSTALL_NO_PROFILE, nullptr,
			     "no profile for %s", installation->node);
	if (config_get_mode(config, installation->node) == MODE_LOG)
		findings_add(&result->findings, FINDING_INSTALL_LOG_MODE, nullptr, "mode = log");
}

static bool open_umad_devices(void *context, struct error *error)
{
	const glob_t *found = context;

	for (size_t i = 0; i < found->gl_pathc; i++) {
		char path[SLURM_PATH_SIZE];

		TEXT_SET(path, "/dev/infiniband%s", strrchr(found->gl_pathv[i], '/'));
		int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);

		if (fd < 0)
			return error_set_errno(error, "cannot open %s", path);
		close(fd);
	}
	return found->gl_pathc > 0 || error_set(error, "the ib_umad module is not loaded");
}

void doctor_check_umad(const struct installation *, struct check_result *result)
{
	[[gnu::cleanup(globfree)]]
	glob_t devices = {};
	[[gnu::cleanup(globfree)]]
	glob_t umads = {};
	struct error error;

	if (glob(SYS_INFINIBAND "/*", 0, nullptr, &devices) != 0) {
		TEXT_SET(result->summary, "not needed: this host has no RDMA device");
		return;
	}
	const size_t count =
		glob(IB_UMAD_ABI_DIR "/umad*", 0, nullptr, &umads) == 0 ? umads.gl_pathc : 0;
	const bool is_certain = geteuid() == 0 || count == 0;

	TEXT_SET(result->summary, "%zu device%s", count, text_get_plural_suffix(count));
	if (!doctor_run_task(open_umad_devices, &umads, &error))
		doctor_add_finding(&result->findings,
				   is_certain ? FINDING_INSTALL_UMAD : FINDING_INSTALL_NEEDS_ROOT,
				   "no access to umad", "%s", error.message);
}

static bool validate_state_directory(void *context, struct error *error)
{
	struct statfs *system = context;
	struct stat directory;

	if (stat(STATE_DIRECTORY, &directory) != 0 || statfs(STATE_DIRECTORY, system) != 0)
		return error_set_errno(error, "cannot access it");
	if (!S_ISDIR(directory.st_mode))
		return error_set(error, "not a directory");
	if (directory.st_uid != 0 || (directory.st_mode & (S_IWGRP | S_IWOTH)))
		return error_set(error, "writable by users other than root");
	if (geteuid() == 0 && access(STATE_DIRECTORY, W_OK) != 0)
		return error_set_errno(error, "cannot write to it");
	/* ramfs reports no size at all. */
	return system->f_blocks == 0 || system->f_bfree * system->f_bsize >= STATE_FREE_BYTES_MIN ||
	       error_set(error, "its file system is full");
}

static void check_file_system(const struct statfs *system, struct check_result *result)
{
	static const struct {
		const char *name;
		uint32_t magic;
		enum finding_code code;
	} kinds[] = {
		{ "tmpfs", TMPFS_MAGIC, FINDING_INSTALL_STATE_VOLATILE },
		{ "ramfs", RAMFS_MAGIC, FINDING_INSTALL_STATE_VOLATILE },
		/* What netbooted images and containers run on. */
		{ "overlayfs", OVERLAYFS_SUPER_MAGIC, FINDING_INSTALL_STATE_VOLATILE },
		{ "NFS", NFS_SUPER_MAGIC, FINDING_INSTALL_STATE_REMOTE },
		{ "Lustre", LUSTRE_MAGIC, FINDING_INSTALL_STATE_REMOTE },
		{ "GPFS", GPFS_MAGIC, FINDING_INSTALL_STATE_REMOTE },
		{ "BeeGFS", BEEGFS_MAGIC, FINDING_INSTALL_STATE_REMOTE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if ((uint32_t)system->f_type == kinds[i].magic)
			findings_add(&result->findings, kinds[i].code, nullptr,
				     "state directory on %s", kinds[i].name);
}

void doctor_check_state_directory(const struct installation *, struct check_result *result)
{
	struct statfs *system = shared_alloc(sizeof(*system));
	struct error error;

	TEXT_SET(result->summary, "%s", STATE_DIRECTORY);
	if (doctor_run_task(validate_state_directory, system, &error))
		check_file_system(system, result);
	else
		doctor_add_finding(&result->findings, FINDING_INSTALL_STATE_UNUSABLE,
				   "state directory unusable", "%s: %s", STATE_DIRECTORY,
				   error.message);
	shared_free(system, sizeof(*system));
}

void doctor_check_watch(const struct installation *installation, struct check_result *result)
{
	if (geteuid() != 0) {
		TEXT_SET(result->summary, "not checked: needs root");
	} else if (instance_is_running(installation->node, "watch")) {
		TEXT_SET(result->summary, "running");
	} else {
		TEXT_SET(result->summary, "not running");
		findings_add(&result->findings, FINDING_INSTALL_NO_WATCH, nullptr,
			     "ibgate watch is not running for %s", installation->node);
	}
}
