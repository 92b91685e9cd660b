/*
 * Each node is a mount and a UTS namespace that last as long as labd.  The node's files are
 * grafted into /sys, /dev, /etc, /run and /proc there; the host's mounts are left untouched.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "labd.h"

static int copy_link(const char *from, const char *to)
{
	char target[PATH_MAX] = "";

	return readlink(from, target, sizeof(target) - 1) < 0 ? -1 : symlink(target, to);
}

/* Device files are made again because a bind-mounted /dev/ptmx cannot be opened. */
static bool copy_device(const struct stat *st, const char *to)
{
	return !mknod(to, st->st_mode, st->st_rdev) && !chown(to, st->st_uid, st->st_gid);
}

static int mirror_entry(const char *from, const char *to)
{
	struct stat st;

	if (lstat(from, &st))
		return 0; /* deleted since the directory was read */
	if (S_ISLNK(st.st_mode))
		return copy_link(from, to);
	if ((S_ISCHR(st.st_mode) || S_ISBLK(st.st_mode)) && copy_device(&st, to))
		return 0;
	if (S_ISDIR(st.st_mode) ? mkdir(to, 0755) : mknod(to, S_IFREG | 0644, 0))
		return -1;
	return mount(from, to, nullptr, MS_BIND | MS_REC, nullptr);
}

/* Entries that the stage already has are kept, so the first source wins. */
static void mirror_entries(const char *source, const char *stage, bool from_host)
{
	DIR *dir = opendir(source);
	const struct dirent *entry;
	struct stat st;

	if (!dir)
		err(1, "%s", source);
	while ((entry = readdir(dir))) {
		const char *from = format_text("%s/%s", source, entry->d_name);
		const char *to = format_text("%s/%s", stage, entry->d_name);

		if (from_host && !strncmp(entry->d_name, "infiniband", strlen("infiniband")))
			continue; /* a node without adapters must not get the host's */
		if (lstat(to, &st) && mirror_entry(from, to))
			err(1, "cannot mirror %s", from);
	}
	closedir(dir);
}

/*
 * Bind mounts rather than overlayfs: the node's files change while mounted,
 * and mounts below the host's directory must stay visible.
 */
static void bind_mount(const struct node *node, const char *host_dir)
{
	char stage[PATH_SIZE], own[PATH_SIZE];

	copy_text(stage, sizeof(stage), get_node_path(node, "stage"));
	copy_text(own, sizeof(own), get_node_path(node, host_dir + 1));
	if (mount("lab", stage, "tmpfs", 0, "mode=755"))
		err(1, "cannot mount %s", stage);
	mirror_entries(own, stage, false);
	mirror_entries(host_dir, stage, true);
	if (mount(stage, host_dir, nullptr, MS_MOVE, nullptr))
		err(1, "cannot cover %s", host_dir);
}

static void mount_tmpfs(const struct node *node, const char *own, const char *host_path)
{
	if (mount(get_node_path(node, own), host_path, nullptr, MS_BIND, nullptr))
		err(1, "cannot cover %s", host_path);
}

static void build_mounts(const struct node *node)
{
	/* /dev is last because the lab's directory may be below /dev/shm. */
	static const char *const grafted[] = { "/etc", "/sys/class", "/sys/bus", "/sys/devices",
					       "/dev" };

	umask(0);
	if (unshare(CLONE_NEWNS | CLONE_NEWUTS) ||
	    mount("", "/", nullptr, MS_REC | MS_PRIVATE, nullptr))
		err(1, "cannot make a private mount namespace");
	if (sethostname(node->name, strlen(node->name)))
		err(1, "cannot set the host name");
	mount_tmpfs(node, "boot_id", "/proc/sys/kernel/random/boot_id");
	mount_tmpfs(node, "uptime", "/proc/uptime");
	mount_tmpfs(node, "run", "/run");
	for (size_t i = 0; i < COUNT(grafted); i++)
		bind_mount(node, grafted[i]);
	stuck_mount(node);
	/* A later mount on the node must reach a daemon that has a namespace of its own. */
	if (mount("", "/", nullptr, MS_REC | MS_SHARED, nullptr))
		err(1, "cannot share the node's mounts");
}

/* The open descriptor keeps the namespace alive, and "lab run" finds it through the link. */
static void hold_namespace(const struct node *node, pid_t builder, const char *in_proc,
			   const char *kind)
{
	int fd = open(format_text("/proc/%d/%s", builder, in_proc), O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		err(1, "cannot hold %s of %s", in_proc, node->name);
	tree_link(format_text("/proc/%d/fd/%d", getpid(), fd), get_node_path(node, kind));
}

static void install_preload(const struct node *node)
{
	/* In the node's /etc, every user can load it wherever the lab's directory is. */
	if (link(PRELOAD_FILE, get_node_path(node, "etc/" PRELOAD_FILE)))
		err(1, PRELOAD_FILE);
	tree_put(get_node_path(node, "etc"), "ld.so.preload", "/etc/" PRELOAD_FILE);
}

void namespace_create(const struct node *node)
{
	pid_t builder;
	int status;

	install_preload(node);
	builder = fork();
	if (!builder) {
		build_mounts(node);
		_exit(raise(SIGSTOP));
	}
	if (builder < 0 || waitpid(builder, &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
		errx(1, "cannot make the namespaces of %s", node->name);
	hold_namespace(node, builder, "ns/mnt", "mnt");
	hold_namespace(node, builder, "ns/uts", "uts");
	hold_namespace(node, builder, "root", "root");
	kill(builder, SIGKILL);
	waitpid(builder, nullptr, 0);
}
