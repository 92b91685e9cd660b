/* A card's vital product data. */
#include "labd.h"

constexpr int VPD_NAME = 0x82;
constexpr int VPD_READ_ONLY = 0x90;
constexpr int VPD_END = 0x78;

static size_t put_vpd_tag(uint8_t *at, int tag, size_t size)
{
	at[0] = tag;
	at[1] = size;
	at[2] = size >> 8;
	return 3;
}

static size_t put_vpd_field(uint8_t *at, const char *keyword, const char *value)
{
	return sprintf((char *)at, "%s%c%s", keyword, (int)strlen(value), value);
}

static void write_vpd(const struct device *device)
{
	const char *name = format_text("ConnectX-%s adapter card", device->model->name + 2);
	uint8_t vpd[PATH_SIZE], sum = 0;
	size_t size = put_vpd_tag(vpd, VPD_NAME, strlen(name)), fields;

	size += sprintf((char *)vpd + size, "%s", name);
	fields = size += 3;
	size += put_vpd_field(vpd + size, "PN", "MCX-LAB");
	size += put_vpd_field(vpd + size, "SN",
			      format_text("LAB%08X", (unsigned)device_get_system_guid(device)));
	size += put_vpd_field(vpd + size, "VA",
			      device->nvlink_management ? "MLX:MN=MLNX:MODL=C7010Z:SMDL=SW_MNG"
							: "MLX:MN=MLNX:MODL=LAB");
	size += put_vpd_field(vpd + size, "RV", "?");
	put_vpd_tag(vpd + fields - 3, VPD_READ_ONLY, size - fields);
	/* RV's byte makes everything up to and including it sum to zero. */
	for (size_t i = 0; i < size - 1; i++)
		sum += vpd[i];
	vpd[size - 1] = -sum;
	vpd[size++] = VPD_END;
	tree_write(mask_locate(format_text("%s/vpd", pci_get_directory(device))), vpd, size, 0600);
}

void pci_write_vpd(const struct device *device)
{
	if (!device->vf && (device->model->provider == MLX5 || device->model->provider == MLX4))
		write_vpd(device);
}
