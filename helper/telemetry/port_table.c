#include "telemetry/port_table.h"

#include <stdlib.h>
#include <string.h>

#include "ib/switch_name.h"
#include "util/string_util.h"
#include "util/units.h"

constexpr int GUID_DIGITS = 16;
constexpr int CACHE_LINE_BYTES = 64;
constexpr int ERRORS_LISTED_MAX = 10;

static guint hash_key(gconstpointer pointer)
{
	const struct port_key *key = pointer;

	return (guint)(((key->node ^ (uint64_t)key->number << 56 ^ key->number) *
			0x9e3779b97f4a7c15U) >>
		       32);
}

static gboolean are_keys_equal(gconstpointer left, gconstpointer right)
{
	const struct port_key *a = left;
	const struct port_key *b = right;

	return a->node == b->node && a->number == b->number;
}

static void free_port(gpointer pointer)
{
	struct telemetry_port *port = pointer;

	for (enum down_counter counter = 0; counter < DOWN_COUNTER_COUNT; counter++)
		link_down_log_free(&port->link_down_logs[counter]);
	free(port);
}

void port_table_init(struct port_table *table, const struct config *config)
{
	*table = (struct port_table){
		.config = config,
		.ports = g_ptr_array_new_with_free_func(free_port),
		.by_key = g_hash_table_new(hash_key, are_keys_equal),
		.names = g_hash_table_new_full(hash_key, are_keys_equal, free, free),
	};
}

void port_table_free(struct port_table *table)
{
	g_hash_table_unref(table->names);
	g_hash_table_unref(table->by_key);
	g_ptr_array_unref(table->ports);
	free(table->sources);
	findings_free(&table->errors);
}

void port_table_add_source(struct port_table *table, const char *name)
{
	struct source *source = ARRAY_PUSH(table->sources, table->source_count);
	const size_t length = strlen(name);
	const size_t excess = length - MIN(length, sizeof(source->label) - 1);

	TEXT_SET(source->name, "%s", name);
	TEXT_SET(source->label, "%s",
		 name + MAX(MIN(table->common_directory_length, length), excess));
	text_sanitize(source->label);
}

void port_table_add_error(struct port_table *table, const char *message)
{
	struct source *source = &table->sources[table->source_count - 1];
	/* The directory must leave room for the line number and the cause. */
	const size_t directory_length = strlen(source->name) - strlen(source->label);

	if (++source->error_count <= ERRORS_LISTED_MAX + 1)
		findings_add(&table->errors, FINDING_INPUT_UNREADABLE, nullptr,
			     "has unreadable input");

	struct finding *finding = &table->errors.items[table->errors.count - 1];

	TEXT_SET(finding->local.name, "%s", source->label);
	if (source->error_count > ERRORS_LISTED_MAX)
		TEXT_SET(finding->detail, "and %s more",
			 format_count(source->error_count - ERRORS_LISTED_MAX).text);
	else
		TEXT_SET(finding->detail, "%s",
			 message +
				 (text_starts_with(message, source->name) ? directory_length : 0));
	text_sanitize(finding->detail);
	if (table->errors.count == 1)
		error_set(&table->first_error, "%s", message);
}

uint64_t node_key_from_text(const char *text)
{
	/* One more than each digit's value. */
	static const uint8_t values[UCHAR_MAX + 1] = {
		['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
		12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};
	const char *digits = text[0] == '0' && (text[1] | ' ') == 'x' ? text + 2 : text;
	const char *at = digits;
	uint64_t guid = 0;

	for (uint64_t value; (value = values[(unsigned char)*at]); at++)
		guid = guid * 16 + value - 1;
	return *at || at - digits > GUID_DIGITS ? text_hash(text) : guid;
}

struct telemetry_port *port_table_find(const struct port_table *table, struct port_key key)
{
	return g_hash_table_lookup(table->by_key, &key);
}

/* The ports of a large fabric exceed the CPU cache. This saves a fifth of the time per row. */
static void prefetch_next_port(const struct port_table *table)
{
	if (table->next >= table->ports->len)
		return;
	for (size_t offset = 0; offset < offsetof(struct telemetry_port, record.sensors[1]);
	     offset += CACHE_LINE_BYTES)
		__builtin_prefetch((const char *)table->ports->pdata[table->next] + offset);
}

struct telemetry_port *port_table_get_or_add(struct port_table *table, struct port_key key,
					     struct error *error)
{
	/* Samples list the ports in the same order, so the hash table is seldom needed. */
	struct telemetry_port *port =
		table->next < table->ports->len ? table->ports->pdata[table->next] : nullptr;

	if (!port || !are_keys_equal(&port->key, &key))
		port = port_table_find(table, key);
	if (port) {
		table->next = port->index + 1;
		prefetch_next_port(table);
		return port;
	}
	if (table->ports->len >= TELEMETRY_PORTS_MAX) {
		error_set(error, "there are more ports than the limit of %s",
			  format_count(TELEMETRY_PORTS_MAX).text);
		return nullptr;
	}
	port = xcalloc(1, sizeof(*port));
	port->key = key;
	port->index = table->ports->len;
	g_ptr_array_add(table->ports, port);
	g_hash_table_add(table->by_key, port);
	return port;
}

void port_table_add_sample(struct port_table *table, struct telemetry_port *port,
			   const struct phy_sample *sample)
{
	table->sample_count += !port->record.has_samples || sample->order != port->record.order;
	table->last_order = MAX(table->last_order, sample->order);
	port->source = table->source_count - 1;
	if (sample->is_timed)
		port->last_time_s = MAX(port->last_time_s, sample->order / MICROSECONDS);
	phy_record_add(&port->record, sample, table->config);
	for (enum down_counter counter = 0; counter < DOWN_COUNTER_COUNT; counter++)
		link_down_log_add(&port->link_down_logs[counter], sample, counter);
}

void port_table_set_node_name(struct port_table *table, uint64_t node, const char *name)
{
	struct port_key *key = xcalloc(1, sizeof(*key));

	key->node = node;
	g_hash_table_insert(table->names, key, xstrdup(name));
}

static const char *find_node_name(const struct port_table *table, uint64_t node)
{
	return g_hash_table_lookup(table->names, &(struct port_key){ node });
}

static struct link_end make_end(const char *name, uint8_t number)
{
	struct link_end end = { .port = number };

	TEXT_SET(end.name, "%s", switch_get_name(name).text);
	text_sanitize(end.name);
	return end;
}

struct link_end port_table_get_link_end(const struct port_table *table,
					const struct telemetry_port *port)
{
	const char *name = port->has_description ? nullptr : find_node_name(table, port->key.node);

	return make_end(name ? name : port->name, port->key.number);
}

struct link_end port_table_get_peer_end(const struct port_table *table,
					const struct telemetry_port *port)
{
	const struct telemetry_port *peer = port_table_find(table, port->peer);
	const char *name =
		*port->peer_name ? port->peer_name : find_node_name(table, port->peer.node);

	if (name)
		return make_end(name, port->peer.number);
	if (peer)
		return port_table_get_link_end(table, peer);
	if (port->peer.node)
		return make_end(format_guid(port->peer.node).text, port->peer.number);
	return (struct link_end){};
}
