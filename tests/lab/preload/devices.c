/*
 * Loaded into every process of a node through /etc/ld.so.preload.  It turns
 * system calls on /dev/infiniband files into calls to labd and leaves every
 * other file alone.
 */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <linux/netlink.h>
#include <linux/sockios.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_mad.h>
#include <rdma/ib_user_verbs.h>

#include "../wire.h"
#include "ethtool.h"
#include "next.h"

#define MAX_FD 4096

struct device_file {
	uint32_t handle;
	bool verbs;
	ino_t socket_inode;
	dev_t device_number;
};

/* Both directions of one call to labd. */
struct exchange {
	struct call call;
	const void *in;
	size_t in_size;
	struct reply reply;
	void *out;
	size_t out_size;
};

static struct device_file files[MAX_FD];

int ioctl(int fd, unsigned long request, ...);
int __fxstat(int version, int fd, struct stat *st);

static int fail(int error)
{
	errno = error;
	return -1;
}

static ino_t get_inode(int fd)
{
	struct stat st;

	return syscall(SYS_fstat, fd, &st) ? 0 : st.st_ino;
}

/* Comparing inodes notices a closed descriptor however it was closed. */
static struct device_file *find_device_file_by_fd(int fd)
{
	if (fd < 0 || fd >= MAX_FD || !files[fd].handle)
		return nullptr;
	if (get_inode(fd) == files[fd].socket_inode)
		return &files[fd];
	files[fd].handle = 0;
	return nullptr;
}

/* A program that has lost labd has lost its kernel. OpenSM would spin, and log, for ever. */
static int connect_to_labd(int socket_flags)
{
	struct sockaddr_un address = { AF_UNIX, DEVICE_DIR NODE_SOCKET };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | socket_flags, 0);

	if (fd < 0)
		return -1;
	while (connect(fd, (struct sockaddr *)&address, sizeof(address))) {
		if (errno == ECONNREFUSED || errno == ENOENT)
			raise(SIGKILL);
		if (errno != EINTR) {
			close(fd);
			return fail(EIO);
		}
	}
	return fd;
}

/* Signals do not cut the wait short: neither do they for a firmware command. */
static int exchange_on_socket(int fd, struct exchange *x)
{
	struct iovec in[] = { { &x->call, sizeof(x->call) }, { (void *)x->in, x->in_size } };
	struct iovec out[] = { { &x->reply, sizeof(x->reply) }, { x->out, x->out_size } };
	struct msghdr request = { .msg_iov = in, .msg_iovlen = 2 };
	struct msghdr response = { .msg_iov = out, .msg_iovlen = 2 };
	ssize_t size;

	if (sendmsg(fd, &request, MSG_NOSIGNAL) < 0)
		return EIO;
	do
		size = recvmsg(fd, &response, 0);
	while (size < 0 && errno == EINTR);
	return size < (ssize_t)sizeof(x->reply) ? EIO : x->reply.error;
}

static int call_once(struct exchange *x)
{
	int fd = connect_to_labd(SOCK_CLOEXEC);
	int error = fd < 0 ? EIO : exchange_on_socket(fd, x);

	if (fd >= 0)
		close(fd);
	return error;
}

static void sleep_uninterruptibly(uint32_t device)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), STUCK_DIR "/%u.%ld", device, syscall(SYS_gettid));
	syscall(SYS_faccessat, AT_FDCWD, path, F_OK);
}

static int call_labd(struct exchange *x)
{
	int saved_errno = errno;
	int error;

	while ((error = call_once(x)) == REPLY_STUCK)
		sleep_uninterruptibly(x->reply.value);
	errno = saved_errno;
	return error ? fail(error) : 0;
}

static bool is_device_path(const char *path)
{
	return !strncmp(path, DEVICE_DIR, strlen(DEVICE_DIR)) && isalpha(path[strlen(DEVICE_DIR)]);
}

static int open_device(const char *path, int flags)
{
	const char *name = path + strlen(DEVICE_DIR);
	struct exchange x = { .call.kind = CALL_OPEN, .in = name, .in_size = strlen(name) + 1 };
	struct stat st;
	int fd, error;

	if (stat(path, &st) || faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS))
		return -1;
	fd = connect_to_labd(flags & O_CLOEXEC ? SOCK_CLOEXEC : 0);
	if (fd < 0)
		return -1;
	error = fd < MAX_FD ? exchange_on_socket(fd, &x) : EMFILE;
	if (error) {
		close(fd);
		return fail(error);
	}
	fcntl(fd, F_SETFL, flags & O_NONBLOCK);
	files[fd] = (struct device_file){
		.handle = x.reply.value,
		.verbs = !strncmp(name, "uverbs", 6),
		.socket_inode = get_inode(fd),
		.device_number = st.st_rdev,
	};
	return fd;
}

static int call_verb(const struct device_file *file, uint32_t command, uint8_t port, uint64_t out,
		     size_t out_size)
{
	struct exchange x = {
		.call = { .kind = CALL_VERB, .handle = file->handle, .arg = command },
		.in = &port,
		.in_size = 1,
		.out = (void *)(uintptr_t)out,
		.out_size = out_size,
	};

	if (out_size)
		memset(x.out, 0, out_size);
	return call_labd(&x);
}

/* The write() ABI: every command with an answer names its buffer first. */
static int write_verb(int fd, const struct device_file *file, const void *data, size_t size)
{
	struct {
		struct ib_uverbs_cmd_hdr hdr;
		union {
			struct ib_uverbs_ex_cmd_hdr extended;
			struct ib_uverbs_query_port plain;
		};
	} c = {};
	struct ib_uverbs_get_context_resp *context;
	size_t out_size;

	memcpy(&c, data, size < sizeof(c) ? size : sizeof(c));
	if (c.hdr.command & IB_USER_VERBS_CMD_FLAG_EXTENDED)
		out_size = 8 * (c.hdr.out_words + c.extended.provider_out_words);
	else
		out_size = 4 * c.hdr.out_words;
	if (call_verb(file, c.hdr.command, c.plain.port_num, c.plain.response, out_size))
		return -1;
	if (c.hdr.command == IB_USER_VERBS_CMD_GET_CONTEXT) {
		context = (void *)(uintptr_t)c.plain.response;
		context->async_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	}
	return 0;
}

/*
 * Only QUERY_PORT needs the ioctl ABI, for the fields that write() lacks.
 * EPROTONOSUPPORT sends libibverbs back to write() or sysfs for the rest.
 */
static int ioctl_verb(const struct device_file *file, unsigned long request,
		      struct ib_uverbs_ioctl_hdr *hdr)
{
	struct ib_uverbs_attr *port = nullptr, *out = nullptr;

	if (request != RDMA_VERBS_IOCTL)
		return fail(ENOTTY);
	if (hdr->object_id != UVERBS_OBJECT_DEVICE || hdr->method_id != UVERBS_METHOD_QUERY_PORT)
		return fail(EPROTONOSUPPORT);
	for (int i = 0; i < hdr->num_attrs; i++) {
		if (hdr->attrs[i].attr_id == UVERBS_ATTR_QUERY_PORT_PORT_NUM)
			port = &hdr->attrs[i];
		if (hdr->attrs[i].attr_id == UVERBS_ATTR_QUERY_PORT_RESP)
			out = &hdr->attrs[i];
	}
	if (!port || !out)
		return fail(EINVAL);
	out->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
	return call_verb(file, IB_USER_VERBS_CMD_QUERY_PORT, port->data, out->data, out->len);
}

static int ioctl_umad(const struct device_file *file, unsigned long request, void *arg)
{
	struct exchange x = {
		.call = { .kind = CALL_IOCTL, .handle = file->handle, .arg = request },
		.in = arg,
		.in_size = _IOC_SIZE(request),
	};

	if (call_labd(&x))
		return -1;
	if (request == IB_USER_MAD_REGISTER_AGENT || request == IB_USER_MAD_REGISTER_AGENT2)
		memcpy(arg, &x.reply.value, sizeof(x.reply.value));
	return 0;
}

static int write_umad(const struct device_file *file, const void *data, size_t size)
{
	struct exchange x = {
		.call = { .kind = CALL_SEND, .handle = file->handle },
		.in = data,
		.in_size = size,
	};

	return call_labd(&x);
}

/* A MAD too long for the buffer stays queued, so the caller can try again. */
static ssize_t read_umad(int fd, void *data, size_t size)
{
	ssize_t length =
		syscall(SYS_recvfrom, fd, data, size, MSG_PEEK | MSG_TRUNC, nullptr, nullptr);

	if (length < 0)
		return -1;
	if (!length) {
		close(connect_to_labd(SOCK_CLOEXEC)); /* returns if only the device has gone */
		return fail(EIO);
	}
	if ((size_t)length > size)
		return fail(ENOSPC);
	return recv(fd, data, size, 0);
}

int open(const char *path, int flags, ...)
{
	mode_t mode = 0;
	va_list ap;

	if (is_device_path(path) && !(flags & (O_PATH | O_DIRECTORY)))
		return open_device(path, flags);
	if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) {
		va_start(ap, flags);
		mode = va_arg(ap, mode_t);
		va_end(ap);
	}
	return NEXT(open)(path, flags, mode);
}

[[gnu::alias("open")]]
int open64(const char *path, int flags, ...);

/* libibverbs insists on a character device with the number given in sysfs. */
static int disguise(int fd, struct stat *st)
{
	struct device_file *file = find_device_file_by_fd(fd);

	if (file) {
		st->st_mode = S_IFCHR | 0666;
		st->st_rdev = file->device_number;
	}
	return 0;
}

int fstat(int fd, struct stat *st)
{
	return NEXT(fstat)(fd, st) ?: disguise(fd, st);
}

/* What fstat becomes before glibc 2.33, and in some sanitizer runtimes. */
int __fxstat(int version, int fd, struct stat *st)
{
	return syscall(SYS_fstat, fd, st) ?: disguise(fd, st);
}

[[gnu::alias("fstat")]]
int fstat64(int fd, struct stat64 *st);

int ioctl(int fd, unsigned long request, ...)
{
	struct device_file *file = find_device_file_by_fd(fd);
	va_list ap;
	void *arg;

	va_start(ap, request);
	arg = va_arg(ap, void *);
	va_end(ap);
	if (request == SIOCETHTOOL && answer_ethtool_request(arg))
		return 0;
	if (!file)
		return NEXT(ioctl)(fd, request, arg);
	return file->verbs ? ioctl_verb(file, request, arg) : ioctl_umad(file, request, arg);
}

ssize_t write(int fd, const void *data, size_t size)
{
	struct device_file *file = find_device_file_by_fd(fd);

	if (!file)
		return NEXT(write)(fd, data, size);
	if (file->verbs ? write_verb(fd, file, data, size) : write_umad(file, data, size))
		return -1;
	return size;
}

ssize_t read(int fd, void *data, size_t size)
{
	struct device_file *file = find_device_file_by_fd(fd);

	if (!file)
		return NEXT(read)(fd, data, size);
	return file->verbs ? fail(EINVAL) : read_umad(fd, data, size);
}

/* Some providers map a doorbell page when they open a device. */
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (find_device_file_by_fd(fd))
		return NEXT(mmap)(address, size, protection, flags | MAP_ANONYMOUS, -1, 0);
	return NEXT(mmap)(address, size, protection, flags, fd, offset);
}

[[gnu::alias("mmap")]]
void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset);

/* Over RDMA netlink, libibverbs would list the host's adapters instead. */
int socket(int domain, int type, int protocol)
{
	if (domain == AF_NETLINK && protocol == NETLINK_RDMA)
		return fail(EPROTONOSUPPORT);
	return NEXT(socket)(domain, type, protocol);
}
