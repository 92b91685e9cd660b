/*
 * The head is the version, the verdict, and then fields that each start with a letter. A reader
 * skips letters that it does not know, so a field can be added without a new version. Findings
 * follow, each after a semicolon.
 */
#include "drain/node_summary.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "slurm/node_comment.h"
#include "util/string_util.h"

constexpr int JITTER_S = 6 * HOUR_S;
constexpr int TIME_FIELDS_SIZE = 3 * sizeof(",t253402300799");
/* Kept free for the count of findings that do not fit. */
constexpr int OMITTED_COUNT_SIZE = sizeof(";4294967295");

/* The end of the year 9999: sums of such times cannot overflow. */
constexpr uint64_t TIME_MAX_S = 253'402'300'799;
static const char severity_letters[] = "NWUF";
static const char hex_digits[] = "0123456789ABCDEF";

static void add_finding(struct summary *summary, const struct finding *finding)
{
	if (summary->finding_count == SUMMARY_FINDINGS_MAX) {
		summary->omitted_count++;
		return;
	}
	struct summary_finding *entry = &summary->findings[summary->finding_count++];

	TEXT_SET(entry->code, "%s", finding_get_kind(finding->code)->code);
	TEXT_SET(entry->where, "%s", link_end_format(&finding->local).text);
	TEXT_SET(entry->fault, "%s", finding->fault);
	entry->severity = finding->severity;
	entry->peer = finding->peer;
}

void summary_init(struct summary *summary, const struct evaluation *assessment,
		  int64_t verdict_time_s, int64_t now_s)
{
	const struct findings *findings = &assessment->findings;

	*summary = (struct summary){
		.verdict = findings_get_verdict(findings),
		.totals = assessment->totals,
		.verdict_time_s = verdict_time_s,
		.published_time_s = now_s,
	};
	for (size_t i = 0; i < findings->count; i++)
		if (finding_is_reportable(&findings->items[i]))
			add_finding(summary, &findings->items[i]);
}

/* As in a URL: a space is '+', and any character special to a shell, Slurm or this format is %XX.
 */
static void append_escaped(struct summary_text *out, const char *prefix, const char *text)
{
	TEXT_ADD(out->text, "%s", prefix);
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (*c < 0x80 && (isalnum(*c) || strchr("_-.:/()<>", *c)))
			TEXT_ADD(out->text, "%c", *c);
		else if (*c == ' ')
			TEXT_ADD(out->text, "+");
		else
			TEXT_ADD(out->text, "%%%02X", *c);
	}
}

static struct summary_text format_finding(const struct summary_finding *finding)
{
	struct summary_text out;

	TEXT_SET(out.text, ";%s,%c", finding->code, severity_letters[finding->severity]);
	append_escaped(&out, ",", finding->where);
	append_escaped(&out, ",", finding->fault);
	append_escaped(&out, ",", finding->peer.name);
	TEXT_ADD(out.text, ",%u", finding->peer.port);
	return out;
}

static void append_field(struct summary_text *out, char letter, int64_t value)
{
	if (value > 0)
		TEXT_ADD(out->text, ",%c%" PRId64, letter, value);
}

static struct summary_text format_summary(const struct summary *summary, bool has_times)
{
	const struct port_totals *totals = &summary->totals;
	struct summary_text out;
	size_t formatted_count = 0;

	TEXT_SET(out.text, "v%d,%s,p%u/%u/%u/%u", SUMMARY_VERSION, verdict_names[summary->verdict],
		 totals->total, totals->active, totals->down, totals->degraded);
	append_field(&out, 'r', totals->lowest_rate_mbps);
	append_field(&out, 'l', summary->log_mode);
	append_field(&out, 'c', summary->is_over_limit);
	append_field(&out, 'k', summary->known_port_count);
	append_field(&out, 'n', summary->port_filter_hash);
	if (summary->record[0])
		append_escaped(&out, ",g", summary->record);
	if (summary->baseline.text[0])
		append_escaped(&out, ",b", summary->baseline.text);
	/* Whatever the times are, so that they cannot change which findings fit. */
	size_t used = strlen(out.text) + TIME_FIELDS_SIZE + OMITTED_COUNT_SIZE;

	if (has_times) {
		if (summary->first_time_s < summary->verdict_time_s)
			append_field(&out, 'f', summary->first_time_s);
		append_field(&out, 's', summary->verdict_time_s);
		append_field(&out, 't', summary->published_time_s);
	}
	for (; formatted_count < summary->finding_count; formatted_count++) {
		const struct summary_text finding =
			format_finding(&summary->findings[formatted_count]);

		used += strlen(finding.text);
		if (used > sizeof(out.text))
			break;
		TEXT_ADD(out.text, "%s", finding.text);
	}
	const size_t omitted = summary->omitted_count + summary->finding_count - formatted_count;

	if (omitted > 0)
		TEXT_ADD(out.text, ";%zu", omitted);
	return out;
}

struct summary_text summary_format(const struct summary *summary)
{
	return format_summary(summary, true);
}

/* Each parse_ function moves the cursor past what it reads, and is false if that is not there. */
static bool parse_char(const char **cursor, char expected)
{
	if (**cursor != expected)
		return false;
	(*cursor)++;
	return true;
}

static bool parse_number(const char **cursor, uint64_t max, uint64_t *value)
{
	const char *start = *cursor;

	for (*value = 0; **cursor >= '0' && **cursor <= '9'; (*cursor)++) {
		*value = *value * 10 + (uint64_t)(**cursor - '0');
		if (*value > max)
			return false;
	}
	return *cursor != start;
}

static bool parse_count(const char **cursor, uint32_t *count)
{
	uint64_t value;
	const bool ok = parse_number(cursor, INT32_MAX, &value);

	*count = (uint32_t)value;
	return ok;
}

static bool parse_time(const char **cursor, int64_t *wall_s)
{
	uint64_t value;
	const bool ok = parse_number(cursor, TIME_MAX_S, &value);

	*wall_s = (int64_t)value;
	return ok;
}

static bool parse_letter(const char **cursor, const char *letters, size_t *index)
{
	const char *found = **cursor ? strchr(letters, **cursor) : nullptr;

	if (!found)
		return false;
	*index = (size_t)(found - letters);
	(*cursor)++;
	return true;
}

static bool parse_escaped_text(const char **cursor, char *out, size_t size)
{
	size_t length = 0;

	while (**cursor && **cursor != ',' && **cursor != ';') {
		char c = *(*cursor)++;
		size_t high;
		size_t low;

		if (c == '+')
			c = ' ';
		else if (c == '%' && parse_letter(cursor, hex_digits, &high) &&
			 parse_letter(cursor, hex_digits, &low))
			c = (char)(high * 16 + low);
		else if (c == '%')
			return false;
		if (c == '\0' || length + 1 == size)
			return false;
		out[length++] = c;
	}
	out[length] = '\0';
	text_sanitize(out);
	return true;
}

static bool parse_verdict(const char **cursor, enum verdict *verdict)
{
	const size_t length = strcspn(*cursor, ",;");

	for (size_t i = 0; i < ARRAY_SIZE(verdict_names); i++) {
		if (strncmp(*cursor, verdict_names[i], length) == 0 && !verdict_names[i][length]) {
			*verdict = (enum verdict)i;
			*cursor += length;
			return true;
		}
	}
	return false;
}

static bool parse_totals(const char **cursor, struct port_totals *totals)
{
	return parse_char(cursor, 'p') && parse_count(cursor, &totals->total) &&
	       parse_char(cursor, '/') && parse_count(cursor, &totals->active) &&
	       parse_char(cursor, '/') && parse_count(cursor, &totals->down) &&
	       parse_char(cursor, '/') && parse_count(cursor, &totals->degraded);
}

static bool parse_field(const char **cursor, struct summary *summary)
{
	if (**cursor < 'a' || **cursor > 'z')
		return false;
	switch (*(*cursor)++) {
	case 'r':
		return parse_count(cursor, &summary->totals.lowest_rate_mbps);
	case 'f':
		return parse_time(cursor, &summary->first_time_s);
	case 's':
		return parse_time(cursor, &summary->verdict_time_s);
	case 't':
		return parse_time(cursor, &summary->published_time_s);
	case 'l':
		summary->log_mode = true;
		return parse_char(cursor, '1');
	case 'c':
		summary->is_over_limit = true;
		return parse_char(cursor, '1');
	case 'k':
		return parse_count(cursor, &summary->known_port_count);
	case 'n':
		return parse_count(cursor, &summary->port_filter_hash);
	case 'b':
		return parse_escaped_text(cursor, summary->baseline.text,
					  sizeof(summary->baseline.text));
	case 'g':
		return parse_escaped_text(cursor, summary->record, sizeof(summary->record));
	default:
		*cursor += strcspn(*cursor, ",;");
		return true;
	}
}

static bool parse_finding(const char **cursor, struct summary_finding *finding)
{
	size_t severity;
	uint64_t port;

	if (strspn(*cursor, "abcdefghijklmnopqrstuvwxyz0123456789._") != strcspn(*cursor, ",") ||
	    !parse_escaped_text(cursor, finding->code, sizeof(finding->code)) ||
	    !parse_char(cursor, ',') || !parse_letter(cursor, severity_letters, &severity) ||
	    !parse_char(cursor, ',') ||
	    !parse_escaped_text(cursor, finding->where, sizeof(finding->where)) ||
	    !parse_char(cursor, ',') ||
	    !parse_escaped_text(cursor, finding->fault, sizeof(finding->fault)) ||
	    !parse_char(cursor, ',') ||
	    !parse_escaped_text(cursor, finding->peer.name, sizeof(finding->peer.name)) ||
	    !parse_char(cursor, ',') || !parse_number(cursor, UINT8_MAX, &port))
		return false;
	finding->severity = (enum severity)severity;
	finding->peer.port = (uint8_t)port;
	return true;
}

static bool parse_body(const char **cursor, struct summary *summary)
{
	if (!parse_char(cursor, ',') || !parse_verdict(cursor, &summary->verdict) ||
	    !parse_char(cursor, ',') || !parse_totals(cursor, &summary->totals))
		return false;
	while (parse_char(cursor, ','))
		if (!parse_field(cursor, summary))
			return false;
	while (parse_char(cursor, ';')) {
		if (isdigit((unsigned char)**cursor))
			return parse_count(cursor, &summary->omitted_count);
		if (summary->finding_count == SUMMARY_FINDINGS_MAX ||
		    !parse_finding(cursor, &summary->findings[summary->finding_count]))
			return false;
		summary->finding_count++;
	}
	return true;
}

enum summary_status summary_parse(const char *text, struct summary *summary)
{
	uint32_t version;

	/* Not the findings, which are most of its size and are filled as they are read. */
	memset(summary, 0, offsetof(struct summary, findings));
	if (!parse_char(&text, 'v') || !parse_count(&text, &version))
		return SUMMARY_DAMAGED;
	if (version > SUMMARY_VERSION)
		return SUMMARY_NEWER;
	if (version < SUMMARY_VERSION || !parse_body(&text, summary) || *text != '\0')
		return SUMMARY_DAMAGED;
	/* A healthy node reports only silenced findings. The first is the worst. */
	const bool has_faults = summary->finding_count > 0
					? summary->findings[0].severity != SEVERITY_NOTE
					: summary->omitted_count > 0;

	return has_faults == (summary->verdict != VERDICT_HEALTHY) ? SUMMARY_OK : SUMMARY_DAMAGED;
}

enum summary_status summary_read_comment(const char *comment, struct summary *summary)
{
	struct summary_text text;

	return comment_get_part(comment, COMMENT_SUMMARY, text.text, sizeof(text.text))
		       ? summary_parse(text.text, summary)
		       : SUMMARY_ABSENT;
}

bool comment_is_over_limit(const char *comment, int64_t now_s)
{
	struct summary summary;

	return summary_read_comment(comment, &summary) == SUMMARY_OK && summary.is_over_limit &&
	       !summary_is_stale(&summary, now_s);
}

uint64_t summary_compute_digest(const struct summary *summary)
{
	return text_hash(format_summary(summary, false).text);
}

int64_t summary_get_interval_s(const char *node)
{
	/* Nodes that booted together must not stay synchronized. */
	return DAY_S + (int64_t)(text_hash(node) % JITTER_S);
}

int64_t summary_get_first_time_s(const struct summary *summary)
{
	return summary->first_time_s ?: summary->verdict_time_s;
}

bool summary_is_stale(const struct summary *summary, int64_t now_s)
{
	const int64_t age_s = now_s - summary->published_time_s;

	/* A date far in the future would otherwise never become stale. */
	return age_s > SUMMARY_STALE_S || age_s < -DAY_S;
}

/* The letters are drain_state_format_record()'s. */
bool summary_is_drained(const struct summary *summary)
{
	return summary->record[0] == 'd';
}

bool summary_is_resumed(const struct summary *summary)
{
	return summary->record[0] == 'r';
}
