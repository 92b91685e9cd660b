/*
 * The socket on which `ibgate watch` runs the probe for a prolog. The client passes a memfd that
 * holds a struct probe_shared_state, so both ends must be root and run the same executable file.
 *
 *	client: request, with the memfd    server: identifies the adapters
 *	client: signal, history is loaded  server: reads the ports
 *	                                   server: signal, snapshot is complete
 *
 * Either end cancels by closing the connection.
 */
#ifndef IBGATE_NODE_PROBE_PROBE_SOCKET_H
#define IBGATE_NODE_PROBE_PROBE_SOCKET_H

#include <stdint.h>

#include "util/error.h"

/* Replaces the node's socket, so hold the instance lock. Returns the descriptor, or -1. */
int probe_socket_listen(const char *node, struct error *error);
/* Blocks for the next connection. Returns -1 on failure, or if the client is not root. */
int probe_socket_accept(int listen_fd);
/* Never blocks. Returns -1 unless root listens on the node's socket and its backlog has room. */
int probe_socket_connect(const char *node);

bool probe_socket_send_request(int fd, int memory_fd);
/* Returns the memfd, or -1 after `deadline_ms`, for another executable or if the client left. */
int probe_socket_receive_request(int fd, int64_t deadline_ms);
bool probe_socket_send_signal(int fd);
/* Returns false if the connection is closed, or at `deadline_ms` (monotonic). */
bool probe_socket_wait_for_signal(int fd, int64_t deadline_ms);

#endif
