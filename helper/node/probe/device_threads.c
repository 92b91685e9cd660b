#include "node/probe/device_threads.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/lazy_library.h"

constexpr int STACK_SIZE = 256 * 1024;
/* An adapter uses about four file descriptors. */
constexpr int EXPECTED_FILES = 512;

void verbs_prepare_process(void)
{
	/* Otherwise the mlx5 provider reads /proc/cpuinfo on each open: slow on a large machine. */
	setenv("MLX5_STALL_CQ_POLL", "0", 1);
	/* Creating an arena per thread costs more than the contention on one. */
	mallopt(M_ARENA_MAX, 1);
	/* Growing the descriptor table later would block all threads for an RCU grace period. */
	close(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, EXPECTED_FILES - 1));
}

struct ibv_device **verbs_list_devices(void)
{
	/* libibverbs loads every provider, unless one that is loaded claims all devices. */
	/* cppcheck-suppress leakReturnValNotUsed ; it stays loaded */
	dlopen("libmlx5.so.1", RTLD_LAZY);
	return LIBIBVERBS(ibv_get_device_list)(nullptr);
}

bool thread_start_detached(void *(*function)(void *), void *context, struct error *error)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	errno = pthread_create(&thread, &attributes, function, context);
	pthread_attr_destroy(&attributes);
	return !errno || error_set_errno(error, "cannot start a thread");
}
