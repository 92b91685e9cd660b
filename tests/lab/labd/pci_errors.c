/* What a PCI function shows beyond its link: AER counters and configuration space. */
#include <inttypes.h>

#include <linux/pci_regs.h>

#include "labd.h"

constexpr int POWER_CAPABILITY = 0x40;
constexpr int EXPRESS_CAPABILITY = 0x60;

const char *const aer_kind_names[AER_KIND_COUNT] = { "correctable", "nonfatal", "fatal" };

/* The kernel prints one line for each cause, and then the total. */
void pci_write_aer(const char *dir, const uint64_t counts[AER_KIND_COUNT])
{
	static const char *const causes[] = { "BadTLP", "CmpltTO", "DLP" };
	static const char *const totals[] = { "COR", "NONFATAL", "FATAL" };

	for (int i = 0; i < AER_KIND_COUNT; i++)
		tree_put(dir, format_text("aer_dev_%s", aer_kind_names[i]),
			 format_text("%s %" PRIu64 "\nTOTAL_ERR_%s %" PRIu64, causes[i], counts[i],
				     totals[i], counts[i]));
}

/* Only root can read it here. The kernel gives others the first 64 bytes, without capabilities. */
void pci_write_config(const char *dir, struct pcie_link link_capability)
{
	uint8_t config[PCI_CFG_SPACE_SIZE] = {
		[PCI_STATUS] = PCI_STATUS_CAP_LIST,
		[PCI_CAPABILITY_LIST] = POWER_CAPABILITY,
		[POWER_CAPABILITY] = PCI_CAP_ID_PM,
		[POWER_CAPABILITY + PCI_CAP_LIST_NEXT] = EXPRESS_CAPABILITY,
		[EXPRESS_CAPABILITY] = PCI_CAP_ID_EXP,
	};
	int generation = link_capability.speed < 5 ? 1 : 2;

	for (int speed = 8; speed <= (int)link_capability.speed; speed *= 2)
		generation++;
	config[EXPRESS_CAPABILITY + PCI_EXP_LNKCAP] = generation | link_capability.lanes << 4;
	config[EXPRESS_CAPABILITY + PCI_EXP_LNKCAP + 1] = link_capability.lanes >> 4;
	tree_write(mask_locate(format_text("%s/config", dir)), config, sizeof(config), 0600);
}
