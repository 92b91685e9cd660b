/*
 * get-register DEVICE LID METHOD REGISTER WORD0 WORD1: sends one AccessRegister MAD to a lab device
 * through libibmad, and prints the words of the register. METHOD is 1 for Get and 2 for Set.
 */
#include <endian.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <infiniband/mad.h>

constexpr int MELLANOX_CLASS = 0x0a;
constexpr int FIRST_WORD = 3;

int main(int argc, char **argv)
{
	int classes[] = { MELLANOX_CLASS };
	uint32_t data[IB_VENDOR_RANGE1_DATA_SIZE / sizeof(uint32_t)] = {};

	if (argc != 7)
		errx(2, "usage: get-register DEVICE LID METHOD REGISTER WORD0 WORD1");

	struct ibmad_port *port = mad_rpc_open_port(argv[1], 1, classes, 1);
	ib_portid_t target = { .lid = (int)strtol(argv[2], nullptr, 0) };
	ib_vendor_call_t call = { .method = strtoul(argv[3], nullptr, 0),
				  .mgmt_class = MELLANOX_CLASS,
				  .attrid = 0x51,
				  .mod = strtoul(argv[4], nullptr, 0),
				  .timeout = 100 };

	data[FIRST_WORD] = htobe32(strtoul(argv[5], nullptr, 0));
	data[FIRST_WORD + 1] = htobe32(strtoul(argv[6], nullptr, 0));
	if (!port || !ib_vendor_call_via(data, &target, &call, port))
		errx(1, "no register data from LID %s", argv[2]);
	for (size_t i = FIRST_WORD; i < sizeof(data) / sizeof(*data); i++)
		printf("%#04zx %08x\n", (i - FIRST_WORD) * sizeof(*data), be32toh(data[i]));
	mad_rpc_close_port(port);
	return 0;
}
