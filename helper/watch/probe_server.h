/*
 * Reads the ports for a prolog, through the devices that are already open. It evaluates nothing,
 * writes no file and takes no lock, so its failure costs a prolog only a bounded wait.
 */
#ifndef IBGATE_WATCH_PROBE_SERVER_H
#define IBGATE_WATCH_PROBE_SERVER_H

#include "util/error.h"

/* Starts a thread that serves one request at a time. Call it once, after devices_start(). */
bool probe_server_start(const char *node, struct error *error);

#endif
