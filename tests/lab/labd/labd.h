/* labd stands in for the kernel and the firmware of every node in the lab. */
#ifndef LABD_H
#define LABD_H

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

#define PRELOAD_FILE "ibgate-lab.so"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare their arguments */
#define FOR_EACH(type, item, list) for (struct type *item = (list); item; item = item->next)
#define FOR_EACH_END(item, fabric_node)                  \
	for (struct end *item = (fabric_node)->ends + 1; \
	     item <= (fabric_node)->ends + (fabric_node)->end_count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define APPEND(list, item)                     \
	do {                                   \
		typeof(item) *tail = &(list);  \
		while (*tail)                  \
			tail = &(*tail)->next; \
		*tail = (item);                \
	} while (0)

/* A function that returns "const char *" for a change returns what is wrong with it, or null. */

/* tables.c: fixed facts about links, adapters and counters */

extern const struct speed_info speeds[SPEED_COUNT];
extern const struct layer_info layers[LAYER_COUNT];
extern const struct counter counters[COUNTER_COUNT];

bool parse_speed(const char *name, enum speed *speed);
bool parse_layer(const char *name, enum layer *layer);
bool parse_width(const char *name, int *lanes);
bool parse_pcie(const char *speed, const char *lanes, struct pcie_link *link);
int get_width_code(int lanes);
int get_capability_mask2(enum speed top);
const struct model *find_model(const char *name);
const struct model *find_default_model(const struct port *port);
const struct counter *find_counter(const char *name);

/* node.c and shape.c: the nodes */

extern struct node *nodes;

struct node *node_add(const char *name);
struct node *node_find_by_name(const char *name);
struct device *device_find_by_name(const struct node *node, const char *name);
struct port *port_find_by_number(const struct device *device, int number);
const char *port_find_by_name(const struct node *node, char *name, struct port **port);
bool is_same_hca(const struct device *a, const struct device *b);
int device_get_pci_id(const struct device *device);
uint64_t device_get_guid(const struct device *device);
uint64_t device_get_system_guid(const struct device *device);

void shape_load(const char *name, const char *path);
void shape_add_manager(const char *name, int subnet);

/* device.c and port.c: their states */

void device_mark_changed(struct device *device);
void device_remove(struct device *device, const char *driver);
void device_restore(struct device *device);
void device_reload(struct device *device, bool as_new_hca);

struct port_status port_get_status(const struct port *port);
void port_refresh(struct port *port);
void port_refresh_stale(void);
void port_unplug(struct port *port);
void port_plug(struct port *port);
void port_hold_in_init(struct port *port);
void port_clear_counters(struct port *port);
void port_power_cycle(struct port *port);
void port_publish_guid(struct port *port);

/* planes.c: multi-plane XDR ports */

struct port *plane_get_port(const struct fabric_node *fabric_node);
struct fabric_node *plane_get_fabric_node(const struct port *port, int plane);
struct rate plane_get_rate(const struct port *port, int plane);
void planes_set_links(const struct port *port, bool linked);
void plane_overlay_response(const struct fabric_node *target, const uint8_t *request,
			    uint8_t *response);
const char *plane_change(struct port *port, char **args);

/* boot.c, clock.c, syslog.c, namespace.c and stuck.c: the rest of a node */

void boot_write_id(const struct node *node);
void boot_restart_node(struct node *node);

void clock_reset(struct node *node);
void clock_set_uptime(struct node *node, int64_t uptime_s);
void clock_write_uptime(const struct node *node);
const char *clock_change(struct node *node, char **arguments);
const char *clock_report(const struct node *node);

void syslog_drain(const struct node *node);
void syslog_clear(const struct node *node);

void namespace_create(const struct node *node);

void stuck_open(struct node *node);
void stuck_mount(const struct node *node);
void stuck_serve(const struct node *node);
void stuck_release(void);

/* fabric.c: the wiring, kept here too so that a MAD's target is known */

extern struct fabric_node *fabric_nodes;
extern unsigned long fabric_links_made;

struct fabric_node *fabric_add(const char *id, const char *description, uint64_t guid,
			       bool is_switch, int ends);
void fabric_cable(struct end *a, struct end *b, bool linked);
void fabric_uncable(struct end *end);
void fabric_set_link(struct end *local, bool linked);
void fabric_note_port_info(struct end *end, uint8_t *info);
struct fabric_node *fabric_find_by_lid(int subnet, int lid);
struct fabric_node *fabric_find_by_guid(uint64_t guid);
const char *fabric_find_by_name(const char *name, bool is_switch, struct fabric_node **found);
struct port *fabric_get_lab_port(const struct end *end);
bool fabric_is_active(void);

/* layout.c, fattree.c, capture.c and netfile.c: making the fabric */

constexpr int SWITCH_PORTS = 64;
constexpr int DOWNLINKS = 32;

void layout_build(const char *capture, int extra_hosts);
struct fabric_node *layout_add_switch(const char *name, int downlinks);
struct end *layout_find_free_port(const struct end *current);
void fattree_build(int downlinks);
void capture_load(const char *path);
void netfile_print(FILE *out);

/* sim.c: the ibsim process */

void sim_start(const char *net_file);
void sim_stop(void);
[[gnu::format(printf, 1, 2)]]
void sim_command(const char *format, ...);
enum outcome sim_send(struct fabric_node *from, struct packet *packet,
		      struct fabric_node **receiver);
void sim_get(struct fabric_node *at, int class, int attribute, int port, uint8_t *data);
void sim_set(struct fabric_node *at, int attribute, int modifier, const uint8_t *data);
void sim_set_sm(struct fabric_node *at, bool running);

/* overlay.c, counters.c, agents.c and tamper.c: what ibsim cannot model */

struct rate overlay_get_rate(const struct end *end);
void overlay_request(const struct fabric_node *target, uint8_t *mad);
void overlay_response(const struct fabric_node *target, const uint8_t *request, uint8_t *response);
void overlay_port_info(const struct end *end, uint8_t *info);
void overlay_port_guid(const struct fabric_node *target, uint8_t *response);
struct end *find_port_info_port(const struct fabric_node *target, const uint8_t *request,
				const uint8_t *response);

void counters_read(struct end *end, bool wide, uint64_t values[COUNTER_COUNT]);
void counters_set(struct end *end, const struct counter *counter, uint64_t value);
void counters_clear(struct end *end);
void counters_note_link_down(struct end *end);
void counters_complete(const struct fabric_node *target, bool resets, uint8_t *response);

bool agents_respond(const struct fabric_node *target, const struct node *sender,
		    struct packet *packet);

bool tamper_lacks_key(const struct fabric_node *target, const uint8_t *request);
enum reply_fault tamper_choose(struct fabric_node *target, const uint8_t *request);
void tamper_port_info(const struct end *end, uint8_t *info);
void tamper_response(const struct fabric_node *target, uint8_t *response);
size_t tamper_corrupt(enum reply_fault fault, uint8_t *response);

/* server.c: connections and the event loop */

extern long reply_delay_us; /* of every verb and every answer to a MAD */

void server_listen(struct node *node, const char *path);
void server_serve_node(struct node *node);
void server_run(void);

/* files.c and verbs.c: open device files */

extern struct file *files;

int file_open(struct node *node, const char *name, int fd, struct file **opened);
void file_close(struct file *file);
struct file *file_find_by_handle(uint32_t handle);
void files_revoke(const struct device *device);

int verbs_call(struct file *file, uint32_t command, int number, struct call_response *result);
void verbs_event(const struct device *device, int port, int event);

/* umad.c, pending.c and transit.c: the MAD layer from its agents down */

struct ib_user_mad_hdr;

int umad_file_ioctl(struct file *file, uint32_t request, const void *arg, size_t size,
		    uint32_t *id);
int umad_file_write(struct file *file, uint8_t *data, size_t size);
void umad_deliver_request(const struct fabric_node *receiver, const struct packet *packet);
void umad_enqueue(const struct file *file, const struct ib_user_mad_hdr *hdr, const void *mad,
		  size_t size);
long umad_manager_idle_ms(void);

void pending_add(const struct file *file, const struct ib_user_mad_hdr *hdr,
		 const struct packet *request, const struct mad_route *mad_route);
void pending_respond(int lid, int qp, const uint8_t *mad, size_t size);
long pending_deliver_due(void);

bool transit_can_leave(const struct file *file, const struct packet *packet);
struct mad_route transit_send(struct port *port, int plane, struct packet *packet);

/* control.c, change*.c, route.c and reset.c: commands */

void control_command(char **arguments, struct call_response *response);

const char *change_device(struct node *node, char **arguments);
const char *change_link(char **arguments);
const char *change_end(struct end *end, char **arguments);
const char *change_fabric_node(struct fabric_node *fabric_node, char **arguments);
const char *change_width(struct rate *rate, const char *word);
const char *change_speed(struct rate *rate, const char *word);
const char *change_counter(struct port *port, struct end *end, char **args);
bool parse_pkeys(char *list, uint16_t pkeys[PKEY_COUNT]);
uint8_t *fabric_node_add_patch(struct fabric_node *fabric_node, int attribute, uint32_t modifier,
			       uint32_t mask);

const char *route_set(char **arguments);
bool route_loops(const struct port *from, int lid);
bool route_forget_changes(void);

void reset_save_initial_state(void);
bool reset_lab(void);

/* sysfs*.c, pci*.c and mask.c: the files a node sees */

void sysfs_add_node(struct node *node);
void sysfs_add_device(struct device *device);
void sysfs_write_identity(const struct device *device);
void sysfs_remove_device(const struct device *device);
const char *sysfs_get_device_directory(const struct device *device, const char *name);
const char *sysfs_format_guid(uint64_t guid);

void sysfs_add_port(struct port *port);
void sysfs_write_port(const struct port *port);
void sysfs_write_pkeys(const struct port *port);
void sysfs_write_interface(const struct port *port, const char *port_dir);
bool sysfs_set_state(const struct port *port, const char *file, enum file_state state);

const char *pci_get_path(const struct device *device);
const char *pci_get_name(const struct device *device);
const char *pci_get_directory(const struct device *device);
void pci_add_function(const struct device *device);
void pci_write_link(const struct device *device);
extern const char *const aer_kind_names[AER_KIND_COUNT];
void pci_write_aer(const char *dir, const uint64_t counts[AER_KIND_COUNT]);
void pci_write_config(const char *dir, struct pcie_link link_capability);
void pci_bind(const struct device *device);
void pci_unbind(const struct device *device);
void pci_write_vpd(const struct device *device);
void pci_add_sensors(const struct device *device);
void pci_write_sensors(const struct device *device);
void pci_remove_sensors(const struct device *device);

bool mask_set(const struct node *node, const char *path, enum file_state state);
const char *mask_locate(const char *path);
void mask_restore(const char *path);
void mask_delete(const char *path);

/* tree.c: writing files that others are reading */

void tree_mkdir(const char *path);
void tree_link(const char *target, const char *path);
void tree_write(const char *path, const void *data, size_t size, int mode);
void tree_overwrite(const char *path, const void *data, size_t size);
void tree_put(const char *dir, const char *name, const char *line);
void tree_stall(const char *dir, const char *name);
void tree_replace_with_link(const char *target, const char *path);
void tree_empty(const char *dir);
void tree_remove(const char *path);

/* util.c */

[[gnu::format(printf, 1, 2)]]
const char *format_text(const char *format, ...);
void copy_text(char *to, size_t size, const char *from);
const char *get_node_path(const struct node *node, const char *path);
void *allocate(size_t size);
void *duplicate(const void *data, size_t size);
long get_monotonic_us(void);
long get_monotonic_ms(void);
int count_arguments(char **arguments);
int find_choice_index(const char *word, const char *const *choices, size_t count);
bool parse_number(const char *digits, uint64_t max, uint64_t *value);
void parse_version(const char *version, unsigned parts[3]);
bool set_name(char name[NAME_SIZE], const char *value);
int get_field(const uint8_t *data, enum MAD_FIELDS name);
uint64_t get_field64(const uint8_t *data, enum MAD_FIELDS name);
bool is_smp(const uint8_t *mad);

#endif
