/* The rules for BER and transceiver sensors, shared by files, the node check and the sweep. Pure.
 */
#ifndef IBGATE_PHY_RULES_H
#define IBGATE_PHY_RULES_H

#include "phy/record.h"

/* How the record was filled, which decides what it takes for a ratio to fail. */
enum phy_source {
	/* By phy_record_add(): one average over the limit fails. */
	PHY_SOURCE_FILE,
	/* By phy_record_add_next(): only errors that keep growing fail. */
	PHY_SOURCE_LIVE,
};

/* How much of a port could be evaluated, in rising order. */
enum coverage {
	COVERAGE_NONE,
	COVERAGE_OPTICS,
	COVERAGE_TOO_EARLY,
	COVERAGE_RATIOS,
};

struct phy_result {
	enum coverage coverage;
	/* The worst reported ratio divided by its limit, or 0. */
	double limit_ratio;
};

/* Appends findings made from `finding_template`, which may be null. Checks no link state. */
struct phy_result phy_check_port(const struct phy_record *record, enum phy_source source,
				 const struct config *config,
				 const struct finding *finding_template, struct findings *findings);
/* Returns "MMA4Z00-NS serial MT2301", with only the known parts: empty if there are none. */
struct finding_text cable_identity_format(const struct cable_identity *identity);

#endif
