/*
 * The plugin runs `ibgate prolog|epilog --plugin`. Exit status 0 passes the hook and 2 fails it.
 * After any other exit, or a timeout, the last message written to PLUGIN_FD applies.
 */
#ifndef IBGATE_SLURM_PLUGIN_PROTOCOL_H
#define IBGATE_SLURM_PLUGIN_PROTOCOL_H

#define PLUGIN_OPTION "plugin"
/* The epilog at the end of a step, while the job still runs. It only adds a job note. */
#define PLUGIN_STEP_OPTION "step"
/* For the prolog: the name of a struct fault_action. */
#define PLUGIN_ON_FAULT_OPTION "on-fault"

#define PLUGIN_MESSAGE_REJECT "refuse"
/* Cancels an earlier rejection. */
#define PLUGIN_MESSAGE_ALLOW "allow"
/* "wait 180": extends the deadline by that many seconds, for a port that is initializing. */
#define PLUGIN_MESSAGE_WAIT "wait "

constexpr int PLUGIN_FD = 3;
constexpr int PLUGIN_EXIT_REJECT = 2;
/* Exceeds the helper's own limit of 20 s. */
constexpr int PLUGIN_TIMEOUT_S = 25;

#endif
