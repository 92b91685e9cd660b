/* A synthetic node for scenario tests: change the hardware, advance the time, and run a check. */
#ifndef IBGATE_SUPPORT_NODE_FIXTURE_H
#define IBGATE_SUPPORT_NODE_FIXTURE_H

#include "config/config.h"
#include "node/history/history.h"
#include "node/rules/evaluate.h"
#include "support/unit.h"
#include "util/string_util.h"
#include "util/units.h"

struct node_fixture {
	struct config config;
	struct profile profile;
	/* The current hardware and time. */
	struct snapshot node;
	struct history history;
	int64_t resume_wait_s;
	bool history_is_volatile;
	/* From the last check. */
	struct evaluation evaluation;
	bool needs_save;
};

extern struct node_fixture fixture;

#define STRING_LIST(...)                                                 \
	((struct string_list){ (char **)(const char *[]){ __VA_ARGS__ }, \
			       sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *) })

/* Up for a day, with mlx5_0... at 4X NDR, each on its own HCA and on port 1 of its own leaf. */
void node_fixture_setup(size_t ports);
void node_fixture_teardown(void);
/* Returns a suite that sets up four ports for each test. */
Suite *node_fixture_create_suite(const char *name, const TTest *const *tests, size_t count);

struct port *get_port(size_t index);
struct adapter *get_hca(size_t index);
struct port *add_port(const char *name, const char *pci);
/* Removes the last HCA. */
void remove_hca(void);

void advance_time(int64_t seconds);
/* Takes five minutes. The local counters are reset, and the switch counts a link-down. */
void reboot_node(void);
/* Each takes the link down and up once. */
void restart_switch(size_t index);
void reset_firmware(size_t index);
void unplug_cable(size_t index);
void plug_cable(size_t index);
void flap_link(size_t index, uint64_t times);
void increment_counter(size_t index, enum side side, enum counter counter, uint64_t count);
void clear_counters(size_t index, enum side side);

/* Each returns the findings, worst first: "failure: mlx5_1 2X<4X; warning: ...", or "". */
const char *run_health_check(void);
/* These two read no peer. `start_time_s` is on the history's clock. */
const char *run_prolog(uint32_t job);
const char *run_epilog(uint32_t job, int64_t start_time_s);
const char *evaluate_without_history(void);
/* Advances the time with a health check every five minutes. Returns the last one's findings. */
const char *run_health_checks_for(int64_t seconds);
const char *accept_node(void);
const char *format_findings(const struct findings *findings);

#define assert_findings(found, expected) ck_assert_str_eq(found, expected)
#define assert_healthy(found) ck_assert_str_eq(found, "")
#define get_first_finding() (&fixture.evaluation.findings.items[0])

#endif
