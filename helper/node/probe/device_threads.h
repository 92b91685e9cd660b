/* Support for a process that uses libibverbs with one thread per device. */
#ifndef IBGATE_NODE_PROBE_DEVICE_THREADS_H
#define IBGATE_NODE_PROBE_DEVICE_THREADS_H

#include "util/error.h"

/* Tunes the mlx5 provider, malloc and the descriptor table. Call it before any thread starts. */
void verbs_prepare_process(void);
/* ibv_get_device_list(), without loading needless providers. It can block on a faulty HCA. */
struct ibv_device **verbs_list_devices(void);
/* Detached, since a thread that is blocked in the kernel cannot be joined. */
bool thread_start_detached(void *(*function)(void *), void *context, struct error *error);

#endif
