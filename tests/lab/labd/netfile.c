/* Prints the fabric for ibsim.  Every link is 4X HDR there; overlay.c has the real rates. */
#include <inttypes.h>

#include "labd.h"

static void print_fabric_node(FILE *out, const struct fabric_node *v)
{
	fprintf(out, "vendid=%#x\ndevid=%#x\n", v->vendor_id, v->device_id);
	fprintf(out, "sysimgguid=%#" PRIx64 "\n", v->system_guid);
	fprintf(out, "%s=%#" PRIx64 "\n", v->is_switch ? "switchguid" : "caguid", v->guid);
	fprintf(out, "%s %d \"%s\" # \"%s\"%s\n", v->is_switch ? "Switch" : "Ca", v->end_count,
		v->id, v->description, v->enhanced_port0 ? " enhanced port 0" : "");
	FOR_EACH_END (end, v)
		if (end->peer)
			fprintf(out, "[%d] \"%s\"[%d] # lid 0 4xHDR\n", end->number,
				end->peer->fabric_node->id, end->peer->number);
	fputc('\n', out);
}

void netfile_print(FILE *out)
{
	/* Defaults for the ports that get their link later: up to QDR and HDR. */
	fputs("speed=7\nextspeed=7\n\n", out);
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		print_fabric_node(out, fabric_node);
}
