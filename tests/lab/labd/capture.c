/*
 * Reads the output of ibnetdiscover, or ibdiagnet's dialect of it:
 *
 *	devid=0xd2f0
 *	Switch 41 "S-b8599f0300fc6de4"  # "leaf 7" enhanced port 0 lid 13 lmc 0
 *	[23] "H-ec0d9a03007d7d0a"[1](ec0d9a03007d7d0a)  # "gpu1 HCA-1" lid 9 4xEDR
 *
 * Nodes are read in one pass and links in a second, as a link may name a node
 * that comes later.
 */
#include <inttypes.h>

#include "labd.h"

constexpr int MAX_PORTS = 254;

struct reader {
	uint64_t vendor_id, device_id, system_guid; /* for the next node */
	struct fabric_node *current;
};

/* A port number or a GUID that overflows is refused as unknown. */
/* NOLINTBEGIN(cert-err34-c,*.ArrayBound,bugprone-unchecked-string-to-number-conversion) */

/* Each returns what is wrong with the line, or null. */
typedef const char *line_fn(struct reader *reader, char *line);

/* The quoted name is the one to trust: "switchguid=" may be the chassis's. */
static bool parse_heading(const char *line, char kind[8], int *ports, uint64_t *guid)
{
	return sscanf(line, "%7s %d \"%*[SHR]-%" SCNx64, kind, ports, guid) == 3 && *kind != '#';
}

/* Cuts the line at the description's end and returns what follows it. */
static char *parse_description(char *line, const char **description)
{
	char *comment = strchr(line, '#');
	char *first = comment ? strchr(comment, '"') : nullptr, *last = strrchr(line, '"');

	*description = "";
	if (!first || first == last)
		return last + 1;
	*last = '\0';
	for (char *quote; (quote = strchr(first + 1, '"'));)
		*quote = '\''; /* ibsim would stop there */
	*description = first + 1;
	return last + 1;
}

static const char *read_node(struct reader *reader, char *line)
{
	const char *description, *rest;
	struct fabric_node *fabric_node;
	uint64_t guid;
	char kind[8];
	int ports;

	sscanf(line, "vendid=%" SCNx64, &reader->vendor_id);
	sscanf(line, "devid=%" SCNx64, &reader->device_id);
	sscanf(line, "sysimgguid=%" SCNx64, &reader->system_guid);
	if (!parse_heading(line, kind, &ports, &guid))
		return nullptr;
	if (strcmp(kind, "Switch") && strcmp(kind, "Ca"))
		return "only Switch and Ca records are supported";
	if (ports < 1 || ports > MAX_PORTS)
		return "bad number of ports";
	if (!guid || fabric_find_by_guid(guid))
		return "the GUID is zero or another node's";
	rest = parse_description(line, &description);
	fabric_node = fabric_add(format_text("%016" PRIx64, guid), description, guid, *kind == 'S',
				 ports);
	fabric_node->enhanced_port0 = strstr(rest, "enhanced port 0");
	fabric_node->vendor_id = reader->vendor_id;
	fabric_node->device_id = reader->device_id;
	fabric_node->system_guid = reader->system_guid ?: guid;
	*reader = (struct reader){};
	return nullptr;
}

/* The first word like 4xNDR after the description. */
static bool parse_rate(char *line, struct rate *rate)
{
	char speed[8];

	for (char *word = strtok(strrchr(line, '"'), " \t"); word; word = strtok(nullptr, " \t"))
		if (sscanf(word, "%dx%7s", &rate->lanes, speed) == 2)
			return get_width_code(rate->lanes) && parse_speed(speed, &rate->speed);
	return false;
}

static struct end *find_fabric_port(struct fabric_node *fabric_node, int number)
{
	return fabric_node && number >= 1 && number <= fabric_node->end_count
		       ? &fabric_node->ends[number]
		       : nullptr;
}

static const char *read_link(struct reader *reader, char *line)
{
	struct end *local, *cabled_to;
	int number, far_number;
	struct rate rate;
	uint64_t guid;
	char kind[8];

	if (parse_heading(line, kind, &number, &guid))
		reader->current = fabric_find_by_guid(guid);
	if (*line != '[')
		return nullptr;
	if (sscanf(line, "[%d%*[^\"]\"%*[SH]-%" SCNx64 "\"[%d", &number, &guid, &far_number) != 3)
		return "cannot read the link";
	local = find_fabric_port(reader->current, number);
	cabled_to = find_fabric_port(fabric_find_by_guid(guid), far_number);
	if (!local || !cabled_to || local == cabled_to)
		return "the link names a node or port that the capture lacks";
	if ((local->cabled_to && local->cabled_to != cabled_to) ||
	    (cabled_to->cabled_to && cabled_to->cabled_to != local))
		return "another link has this port";
	if (!local->fabric_node->is_switch)
		sscanf(line, "[%*d](%" SCNx64, &local->guid);
	if (!parse_rate(line, &rate))
		return "expected a rate like 4xNDR";
	local->rate = local->top = cabled_to->rate = cabled_to->top = rate;
	fabric_cable(local, cabled_to, true);
	return nullptr;
}

/* NOLINTEND(cert-err34-c,*.ArrayBound,bugprone-unchecked-string-to-number-conversion) */

static void read_lines(const char *path, FILE *in, line_fn *read_line)
{
	struct reader reader = {};
	const char *problem;
	char *line = nullptr;
	size_t size;

	if (fseek(in, 0, SEEK_SET))
		err(1, "%s", path);
	for (int number = 1; getline(&line, &size, in) >= 0; number++) {
		strsep(&(char *){ line }, "\r\n");
		if ((problem = read_line(&reader, line)))
			errx(1, "%s:%d: %s", path, number, problem);
	}
	if (ferror(in))
		err(1, "%s", path);
	free(line);
}

void capture_load(const char *path)
{
	FILE *in = fopen(path, "r");

	if (!in)
		err(1, "%s", path);
	read_lines(path, in, read_node);
	if (!fabric_nodes)
		errx(1, "%s: no Switch or Ca record, so not ibnetdiscover's topology format", path);
	read_lines(path, in, read_link);
	fclose(in);
}
