/* One row for each tier, with the top tier first. Good links between two switches are one line. */
#include "sweep/topology_svg.h"

#include <string.h>

/* In pixels. */
constexpr int WIDTH = 1190;
constexpr int MARGIN = 50;
constexpr int PITCH_MIN = 13;
constexpr int PITCH_MAX = 240;
/* A label is horizontal if the pitch allows this width per character, else vertical. */
constexpr int CHAR_WIDTH_PX = 7;
constexpr int LABEL_LENGTH_MAX = 22;
constexpr int BOX_HEIGHT = 14;
constexpr int WIRE_HEIGHT = 150;
constexpr int MARK_RADIUS = 9;
/* Length of a lost link whose peer switch is not in the diagram. */
constexpr int STUB = 34;

struct point {
	int x;
	int y;
};

struct row {
	size_t first;
	size_t count;
	int pitch;
	int y;
	int label_height;
	bool is_vertical;
};

struct diagram {
	GString *page;
	const struct fabric *fabric;
	struct row rows[UINT8_MAX + 1];
	unsigned top_tier;
	int width;
	int height;
	/* From a port, or port 0 for a switch, to the worst finding about it. */
	GHashTable *markers;
	const struct findings *findings;
	/* The numbers go on top of everything else. */
	GString *numbers;
};

static struct point get_position(const struct diagram *diagram, const struct fabric_node *node)
{
	const struct row *row = &diagram->rows[node->tier];
	const int offset =
		(2 * (int)(node->index - row->first) + 1 - (int)row->count) * row->pitch / 2;

	return (struct point){ (diagram->width + MARGIN) / 2 + offset, row->y };
}

static int get_box_width(const struct row *row)
{
	return MIN(row->pitch * 3 / 4, 110);
}

static int get_dot_pitch(const struct row *row)
{
	return row->pitch >= 60 ? 13 : row->pitch >= 30 ? 8 : 5;
}

static int get_dots_per_row(const struct row *row)
{
	return CLAMP((get_box_width(row) + 2) / get_dot_pitch(row), 1, 8);
}

/* A port whose current or previous peer is a host, or whose peer is unresponsive. */
static bool has_dot(const struct fabric_port *port)
{
	if (port->peer)
		return port_is_host_end(port->peer);
	return port->previous_peer.guid ? !port->previous_peer.is_switch : port->peer_unresponsive;
}

static int get_dots_height(const struct diagram *diagram, const struct row *row)
{
	int most = 0;

	for (size_t i = row->first; i < row->first + row->count; i++) {
		const struct fabric_node *node = diagram->fabric->nodes[i];
		int dots = 0;

		for (unsigned number = 1; number <= node->port_count; number++)
			dots += has_dot(&node->ports[number]);
		most = MAX(most, dots);
	}
	return (most + get_dots_per_row(row) - 1) / get_dots_per_row(row) * get_dot_pitch(row);
}

static void compute_layout(struct diagram *diagram)
{
	const struct fabric *fabric = diagram->fabric;
	int letters[UINT8_MAX + 1] = {};

	diagram->width = WIDTH;
	for (size_t i = 0; i < fabric->node_count && is_switch(fabric->nodes[i]); i++) {
		const uint8_t tier = fabric->nodes[i]->tier;
		struct row *row = &diagram->rows[tier];

		row->first = i - row->count++;
		letters[tier] =
			CLAMP((int)strlen(fabric->nodes[i]->name), letters[tier], LABEL_LENGTH_MAX);
		diagram->top_tier = tier;
		diagram->width = MAX(diagram->width, (int)row->count * PITCH_MIN + MARGIN);
	}
	for (unsigned tier = diagram->top_tier; tier > 0; tier--) {
		struct row *row = &diagram->rows[tier];

		row->pitch = MIN((diagram->width - MARGIN) / MAX((int)row->count, 1), PITCH_MAX);
		row->is_vertical = letters[tier] * CHAR_WIDTH_PX > row->pitch;
		row->label_height = (row->is_vertical ? letters[tier] * CHAR_WIDTH_PX : 12) + 8;
		if (tier == diagram->top_tier)
			diagram->height = (tier > 1 ? row->label_height : STUB) + MARK_RADIUS;
		row->y = diagram->height;
		diagram->height +=
			BOX_HEIGHT +
			(tier > 1 ? WIRE_HEIGHT
				  : row->label_height + get_dots_height(diagram, row) + 30);
	}
}

static void find_markers(struct diagram *diagram)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < diagram->fabric->node_count; i++)
		if (is_switch(diagram->fabric->nodes[i]))
			g_hash_table_insert(by_name, diagram->fabric->nodes[i]->name,
					    diagram->fabric->nodes[i]);
	for (size_t i = diagram->findings->count; i-- > 0;) {
		struct finding *finding = &diagram->findings->items[i];
		const struct link_end *end = g_hash_table_contains(by_name, finding->local.name)
						     ? &finding->local
						     : &finding->peer;
		struct fabric_node *node = g_hash_table_lookup(by_name, end->name);

		if (node && end->port <= node->port_count && finding->severity > SEVERITY_NOTE &&
		    !text_starts_with(finding_get_kind(finding->code)->code, "manager."))
			g_hash_table_insert(diagram->markers, &node->ports[end->port], finding);
	}
}

/* Returns the port's CSS class, and draws its finding's number at `position`. */
static const char *add_marker(struct diagram *diagram, const struct fabric_port *port,
			      struct point position)
{
	const struct finding *finding = g_hash_table_lookup(diagram->markers, port);

	if (!finding)
		return port->peer_unresponsive || port->previous_peer.is_switch ? "failure" : "";

	const size_t number = (size_t)(finding - diagram->findings->items) + 1;

	if (number < 100)
		html_add(
			diagram->numbers,
			"<a href='#f%zu' class='mark %s'><title>%s</title><circle cx='%d' cy='%d' r='%d'/>"
			"<text x='%d' y='%d'>%zu</text></a>\n",
			number, severity_names[finding->severity],
			finding_format_headline(finding).text, position.x, position.y, MARK_RADIUS,
			position.x, position.y + 4, number);
	return severity_names[finding->severity];
}

/* Links within a tier arch over it. Returns a point on the link, `along` sixteenths from `from`. */
static struct point add_curve(GString *page, struct point from, struct point to, int along)
{
	if (from.y == to.y) {
		html_add(page, "M%d %dQ%d %d %d %d", from.x - 3, from.y, (from.x + to.x) / 2,
			 from.y - 2 * STUB, to.x + 3, to.y);
		return (struct point){ (from.x + to.x) / 2, from.y - STUB };
	}
	if (from.y < to.y)
		from.y += BOX_HEIGHT;
	else
		to.y += BOX_HEIGHT;
	html_add(page, "M%d %dL%d %d", from.x, from.y, to.x, to.y);
	return (struct point){ from.x + (to.x - from.x) * along / 16,
			       from.y + (to.y - from.y) * along / 16 };
}

static void add_links(struct diagram *diagram)
{
	g_autoptr(GHashTable) drawn = g_hash_table_new(nullptr, nullptr);
	g_autoptr(GString) wires = g_string_new(nullptr);

	FOR_EACH_PORT (port, diagram->fabric) {
		const struct fabric_node *peer =
			port_is_canonical_end(port) ? port_get_peer_switch(port) : nullptr;

		if (peer &&
		    g_hash_table_add(drawn, GSIZE_TO_POINTER((size_t)port->node->index << 16 ^
							     peer->index))) {
			g_string_append(wires, "<path d='");
			add_curve(wires, get_position(diagram, port->node),
				  get_position(diagram, peer), 0);
			g_string_append(wires, "'/>");
		}
	}

	const unsigned count = g_hash_table_size(drawn);

	html_add(diagram->page, "<g class='wires' stroke-opacity='%s'>",
		 count > 500  ? ".08"
		 : count > 50 ? ".3"
			      : ".8");
	g_string_append_printf(diagram->page, "%s</g>\n", wires->str);
}

static void add_bad_link(struct diagram *diagram, const struct fabric_port *port)
{
	const struct fabric_node *peer =
		port->peer ? port->peer->node
			   : fabric_find_node(diagram->fabric, port->previous_peer.guid);
	struct point from = get_position(diagram, port->node);
	/* Parallel links fan out a little, and their numbers sit at different heights. */
	const int lane = port->number % 3;

	from.x += (lane - 1) * get_box_width(&diagram->rows[port->node->tier]) / 4;

	const struct point stub = { from.x, from.y + (port->node->tier > 1 ? STUB + BOX_HEIGHT
									   : -STUB - BOX_HEIGHT) };

	g_string_append(diagram->page, "<path d='");

	const struct point position =
		peer && is_switch(peer)
			? add_curve(diagram->page, from, get_position(diagram, peer), 5 + 3 * lane)
			: add_curve(diagram->page, from, stub, 16);

	html_add(diagram->page, "' class='bad %s %s'/>\n", add_marker(diagram, port, position),
		 port->peer ? "" : "lost");
}

static void add_dots(struct diagram *diagram, const struct fabric_node *node, struct point top)
{
	const struct row *row = &diagram->rows[node->tier];
	const int pitch = get_dot_pitch(row), across = get_dots_per_row(row);
	const int below = top.y + get_dots_height(diagram, row) + MARK_RADIUS + 4;
	int count = 0, marked = 0;

	for (unsigned number = 1; number <= node->port_count; number++) {
		const struct fabric_port *port = &node->ports[number];
		const struct finding finding_template = port_get_finding_template(port);

		if (!has_dot(port))
			continue;

		const struct point position = { top.x + (2 * (count % across) + 1 - across) *
								pitch / 2,
						top.y + count / across * pitch + pitch / 2 };
		const char *class = add_marker(
			diagram, port, (struct point){ top.x + marked * 2 * MARK_RADIUS, below });

		html_add(
			diagram->page,
			"<circle class='host %s' cx='%d' cy='%d' r='%d'><title>%s: %s</title></circle>",
			class, position.x, position.y, pitch * 2 / 5 + (*class ? 2 : 0),
			link_end_format(&finding_template.local).text,
			link_end_format(&finding_template.peer).text);
		count++;
		marked += g_hash_table_contains(diagram->markers, port);
	}
}

/* Long names differ at their ends, where a GUID or a number is. */
static char *format_label(const struct fabric_node *node)
{
	const long excess = g_utf8_strlen(node->name, -1) - LABEL_LENGTH_MAX;

	if (excess <= 0)
		return g_strdup(node->name);
	return g_strconcat("…", g_utf8_offset_to_pointer(node->name, excess + 1), nullptr);
}

static void add_switch(struct diagram *diagram, const struct fabric_node *node)
{
	const struct row *row = &diagram->rows[node->tier];
	const struct point position = get_position(diagram, node);
	const bool above = node->tier > 1;
	const int width = get_box_width(row);
	const int label_y =
		above ? position.y - 6 : position.y + BOX_HEIGHT + (row->is_vertical ? 5 : 14);
	g_autofree char *label = format_label(node);

	html_add(
		diagram->page,
		"<rect class='switch %s' x='%d' y='%d' width='%d' height='%d' rx='3'><title>%s</title></rect>",
		add_marker(diagram, node->ports,
			   (struct point){ position.x, position.y + BOX_HEIGHT / 2 }),
		position.x - width / 2, position.y, width, BOX_HEIGHT, node->name);
	if (row->is_vertical)
		html_add(
			diagram->page,
			"<text transform='translate(%d %d)rotate(-90)' text-anchor='%s'>%s</text>\n",
			position.x + 4, label_y, above ? "start" : "end", label);
	else
		html_add(diagram->page, "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n",
			 position.x, label_y, label);
	add_dots(diagram, node,
		 (struct point){ position.x,
				 position.y + BOX_HEIGHT + (above ? 4 : row->label_height) });
}

void html_add_topology_svg(GString *page, const struct fabric *fabric,
			   const struct findings *findings)
{
	g_autoptr(GHashTable) markers = g_hash_table_new(nullptr, nullptr);
	g_autoptr(GString) numbers = g_string_new(nullptr);
	struct diagram diagram = { page, fabric, .markers = markers, .findings = findings,
				   .numbers = numbers };

	compute_layout(&diagram);
	find_markers(&diagram);
	html_add(page,
		 "<svg width='%d' height='%d' role='img' aria-label='the switches by tier'>\n",
		 diagram.width, diagram.height);
	for (unsigned tier = 1; tier <= diagram.top_tier; tier++)
		html_add(page, "<text class='tier' y='%d'>tier %u</text>",
			 diagram.rows[tier].y + 11, tier);
	add_links(&diagram);
	FOR_EACH_PORT (port, fabric)
		if (is_switch(port->node) && port->number && !has_dot(port) &&
		    (g_hash_table_contains(markers, port) || port->peer_unresponsive ||
		     (port->previous_peer.is_switch &&
		      !fabric_find_node(fabric, port->previous_peer.guid))))
			add_bad_link(&diagram, port);
	for (size_t i = 0; i < fabric->node_count && is_switch(fabric->nodes[i]); i++)
		add_switch(&diagram, fabric->nodes[i]);
	g_string_append_printf(page, "%s</svg>", numbers->str);
}
