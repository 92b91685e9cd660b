#include "output/metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/file.h"
#include "util/string_util.h"

void metrics_begin(struct metrics *metrics, const char *prefix)
{
	*metrics = (struct metrics){ .prefix = prefix };
	metrics->out = open_memstream(&metrics->text, &metrics->size);
	if (!metrics->out)
		abort();
}

void metrics_add_family(struct metrics *metrics, const char *name, const char *help)
{
	const char *suffix = strrchr(name, '_');
	const bool is_counter = suffix && strcmp(suffix, "_total") == 0;

	metrics->family = name;
	fprintf(metrics->out, "# HELP %s_%s %s\n", metrics->prefix, name, help);
	fprintf(metrics->out, "# TYPE %s_%s %s\n", metrics->prefix, name,
		is_counter ? "counter" : "gauge");
}

static void print_label(FILE *out, const char *name, const char *value)
{
	char clean[sizeof(struct finding_text)];

	TEXT_SET(clean, "%s", value);
	fprintf(out, "%s=\"", name);
	for (const char *at = text_sanitize(clean); *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		fputc(*at, out);
	}
	fputc('"', out);
}

void metrics_add_sample(struct metrics *metrics, const char *const *labels, double value)
{
	bool any = false;

	fprintf(metrics->out, "%s_%s", metrics->prefix, metrics->family);
	for (; labels && labels[0]; labels += 2) {
		if (!labels[1][0])
			continue;
		fputc(any ? ',' : '{', metrics->out);
		print_label(metrics->out, labels[0], labels[1]);
		any = true;
	}
	fprintf(metrics->out, value == floor(value) ? "%s %.0f\n" : "%s %.15g\n", any ? "}" : "",
		value);
}

/* The labels of one series of findings. */
struct series {
	const char *code;
	const char *severity;
	const char *node;
	const char *override;
	struct finding_text where;
	struct finding_text far_end;
};

static int compare_series(const void *left, const void *right)
{
	const struct series *a = left;
	const struct series *b = right;
	int order = strcmp(a->code, b->code);

	order = order ? order : strcmp(a->severity, b->severity);
	order = order ? order : strcmp(a->node, b->node);
	order = order ? order : strcmp(a->override, b->override);
	order = order ? order : strcmp(a->where.text, b->where.text);
	return order ? order : strcmp(a->far_end.text, b->far_end.text);
}

/* A repeated series makes node_exporter report an error, so findings with equal labels are counted.
 */
static void add_finding_samples(struct metrics *metrics, const struct findings *findings)
{
	struct series *all = xcalloc(findings->count, sizeof(*all));

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		all[i] = (struct series){ finding_get_kind(finding->code)->code,
					  severity_names[finding->severity],
					  finding->node,
					  finding->override,
					  link_end_format(&finding->local),
					  link_end_format(&finding->peer) };
	}
	qsort(all, findings->count, sizeof(*all), compare_series);
	for (size_t first = 0, end = 0; first < findings->count; first = end) {
		const struct series *series = &all[first];

		while (end < findings->count && compare_series(series, &all[end]) == 0)
			end++;
		metrics_add_sample(metrics,
				   LABELS("code", series->code, "severity", series->severity,
					  "node", series->node, "where", series->where.text,
					  "far_end", series->far_end.text, "override",
					  series->override),
				   (double)(end - first));
	}
	free(all);
}

void metrics_add_findings(struct metrics *metrics, const struct findings *findings,
			  int64_t wall_time_s)
{
	metrics_add_family(metrics, "verdict", "0 healthy, 1 warning, 2 failed, 3 unknown.");
	metrics_add_sample(metrics, nullptr, findings_get_verdict(findings));
	metrics_add_family(metrics, "last_run_timestamp_seconds", "When this file was written.");
	metrics_add_sample(metrics, nullptr, (double)wall_time_s);
	metrics_add_family(metrics, "finding", "Present findings, by code and location.");
	add_finding_samples(metrics, findings);
}

bool metrics_write(struct metrics *metrics, const char *path, struct error *error)
{
	const bool ok = fclose(metrics->out) == 0 ? file_replace(path, metrics->text, metrics->size,
								 0644, WRITE_ATOMIC, error)
						  : error_set_errno(error, "cannot write %s", path);

	free(metrics->text);
	*metrics = (struct metrics){};
	return ok;
}
