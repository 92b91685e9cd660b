#include "bandwidth/report.h"

#include <stdlib.h>

#include "output/findings.h"
#include "output/terminal.h"
#include "util/units.h"

constexpr int PAIRS_SHOWN = 12;
constexpr int FINDINGS_SHOWN = 10;

static const char *const scope_titles[SCOPE_COUNT] = { "unplaced", "within a leaf",
						       "across leaves" };

/* One decimal for 10 Gb/s and more, and otherwise two. */
static struct label format_result(enum test test, double value)
{
	struct label label = {};

	TEXT_SET(label.text, "%.*f", test_kinds[test].is_latency || value < 10 ? 2 : 1, value);
	return label;
}

static struct libscols_table *create_result_table(FILE *out, const char *first, const char *second)
{
	const struct table_column columns[] = {
		{ first, SCOLS_FL_WRAP },         { second, SCOLS_FL_WRAP },
		{ "WRITE Gb/s", SCOLS_FL_RIGHT }, { "READ Gb/s", SCOLS_FL_RIGHT },
		{ "WRITE us", SCOLS_FL_RIGHT },   { "READ us", SCOLS_FL_RIGHT },
	};

	fputc('\n', out);
	return table_new(out, columns, ARRAY_SIZE(columns));
}

static struct libscols_line *add_result_row(struct libscols_table *table, const char *first,
					    const char *second, const double results[TEST_COUNT])
{
	const char *cells[2 + TEST_COUNT] = { first, second };
	struct label labels[TEST_COUNT];

	for (enum test test = 0; test < TEST_COUNT; test++) {
		labels[test] = format_result(test, results[test]);
		cells[2 + test] = labels[test].text;
	}
	return table_add_row(table, cells);
}

static gint compare_doubles(gconstpointer left, gconstpointer right)
{
	const double *a = left;
	const double *b = right;

	return (*a > *b) - (*a < *b);
}

static double get_median(const GPtrArray *pairs, enum test test)
{
	g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(double));

	FOR_EACH_PAIR (pair, pairs)
		g_array_append_val(results, pair->results[test]);
	g_array_sort(results, compare_doubles);
	return g_array_index(results, double, results->len / 2);
}

static void add_scope_row(struct libscols_table *table, const struct benchmark *benchmark,
			  enum scope scope)
{
	g_autoptr(GPtrArray) pairs = g_ptr_array_new();
	double medians[TEST_COUNT];
	size_t slow = 0;
	char count[64];

	FOR_EACH_PAIR (pair, benchmark->pairs) {
		if (pair->state != PAIR_MEASURED || pair_get_scope(pair) != scope)
			continue;
		g_ptr_array_add(pairs, pair);
		slow += pair_is_slow(benchmark, pair);
	}
	if (pairs->len == 0)
		return;
	for (enum test test = 0; test < TEST_COUNT; test++)
		medians[test] = get_median(pairs, test);
	TEXT_SET(count, "%zu of %u", slow, pairs->len);
	add_result_row(table, scope_titles[scope], count, medians);
}

static struct finding_text format_endpoint(const struct endpoint *endpoint)
{
	struct finding_text text = {};

	TEXT_SET(text.text, "%s", endpoint_to_link_end(endpoint).name);
	if (endpoint->fabric_port)
		TEXT_ADD(text.text, " (%s)", endpoint_get_leaf(endpoint)->name);
	return text;
}

static void print_pairs(FILE *out, const struct benchmark *benchmark, bool all)
{
	struct libscols_table *table = nullptr;
	size_t count = 0;

	FOR_EACH_PAIR (pair, benchmark->pairs) {
		if (all ? pair->state != PAIR_MEASURED
			: !pair_is_slow(benchmark, pair) || ++count > PAIRS_SHOWN)
			continue;
		if (!table)
			table = create_result_table(out, all ? "FROM" : "SLOW FROM", "TO");
		struct libscols_line *row = add_result_row(
			table, format_endpoint(pair->ends[ROLE_CLIENT]).text,
			format_endpoint(pair->ends[ROLE_SERVER]).text, pair->results);
		for (enum test test = 0; test < TEST_COUNT; test++)
			if (pair_fails_test(benchmark, pair, test))
				table_set_cell_color(row, 2 + test, VERDICT_FAILED);
	}
	if (table)
		table_print(table);
	if (count > PAIRS_SHOWN)
		fprintf(out, "... and %s more (--all lists them)\n",
			format_count(count - PAIRS_SHOWN).text);
}

static size_t count_with_baseline(const struct benchmark *benchmark)
{
	size_t count = 0;

	for (size_t i = 0; i < benchmark->endpoint_count; i++)
		count += benchmark->endpoints[i].baseline[SCOPE_ANY][TEST_WRITE_BANDWIDTH] > 0;
	return count;
}

void benchmark_print(FILE *out, const struct benchmark *benchmark, const struct findings *findings,
		     bool all)
{
	size_t measured = benchmark_count_measured(benchmark);

	fprintf(out, "%s port%s, %s with a baseline: %s pair%s measured in %zu round%s.\n",
		format_count(benchmark->endpoint_count).text,
		text_get_plural_suffix(benchmark->endpoint_count),
		format_count(count_with_baseline(benchmark)).text, format_count(measured).text,
		text_get_plural_suffix(measured), benchmark->round_count,
		text_get_plural_suffix(benchmark->round_count));
	if (measured > 0) {
		struct libscols_table *table = create_result_table(out, "MEDIAN", "SLOW PAIRS");

		for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
			add_scope_row(table, benchmark, scope);
		table_print(table);
	}
	print_pairs(out, benchmark, all);
	if (findings->count > 0)
		fputc('\n', out);
	findings_print(out, findings, all ? 0 : FINDINGS_SHOWN);
}

static json_t *endpoint_to_json(const struct endpoint *endpoint)
{
	return json_pack("{s:o, s:o, s:i, s:o}", "node", json_from_text(endpoint->node), "device",
			 json_from_text(endpoint->port.device), "port", endpoint->port.number,
			 "leaf",
			 json_from_text(endpoint->fabric_port ? endpoint_get_leaf(endpoint)->name
							      : nullptr));
}

static json_t *pair_to_json(const struct benchmark *benchmark, const struct pair *pair)
{
	bool is_measured = pair->state == PAIR_MEASURED;
	json_t *json = json_pack(
		"{s:o, s:o, s:s, s:o}", "client", endpoint_to_json(pair->ends[ROLE_CLIENT]),
		"server", endpoint_to_json(pair->ends[ROLE_SERVER]), "scope",
		scope_names[pair_get_scope(pair)], "slow",
		is_measured ? json_boolean(pair_is_slow(benchmark, pair)) : json_null());

	for (enum test test = 0; test < TEST_COUNT; test++)
		json_object_set_new(json, test_kinds[test].name,
				    is_measured ? json_real(pair->results[test]) : json_null());
	return json;
}

json_t *benchmark_to_json(const struct benchmark *benchmark, const struct findings *findings,
			  int64_t wall_s)
{
	json_t *report = report_create_json("bandwidth", wall_s, findings);
	json_t *pairs = json_array();

	FOR_EACH_PAIR (pair, benchmark->pairs)
		json_array_append_new(pairs, pair_to_json(benchmark, pair));
	json_object_set_new(report, "ports", json_from_count(true, benchmark->endpoint_count));
	json_object_set_new(report, "ports_with_baseline",
			    json_from_count(true, count_with_baseline(benchmark)));
	json_object_set_new(report, "pairs", pairs);
	return report;
}
