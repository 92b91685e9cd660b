#!/usr/bin/env bats
# FDR10, which PortInfo shows as QDR, in the sweep and in the node check.

load lib/harness
load lib/check
load lib/sweep

# A synthetic fabric: two SwitchX with an FDR10 link, and an InfiniScale IV, which has no FDR10.
setup_file() {
	cat >"$BATS_FILE_TMPDIR/topology" <<-'EOF'
		vendid=0x2c9
		devid=0xc738
		Switch 36 "S-0000000000000a00" # "left" enhanced port 0
		[1] "H-0000000000000d00"[1](d01) # "old HCA-1" 4xQDR
		[8] "S-0000000000000b00"[8] # "right" 4xFDR10
		vendid=0x2c9
		devid=0xc738
		Switch 36 "S-0000000000000b00" # "right" enhanced port 0
		[7] "S-0000000000000c00"[7] # "older" 4xQDR
		vendid=0x2c9
		devid=0xbd36
		Switch 36 "S-0000000000000c00" # "older" enhanced port 0
		vendid=0x2c9
		devid=0x1003
		Ca 1 "H-0000000000000d00" # "old HCA-1"
	EOF
	echo 'mlx4_0 1 0000:06:00.0 ib 4X FDR10 model=cx3' >"$BATS_FILE_TMPDIR/fdr10"
	start_lab --topology "$BATS_FILE_TMPDIR/topology" n1="$BATS_FILE_TMPDIR/fdr10" n2=mlx4-qdr \
		spare=standby
}

@test "the sweep reads each link's speed as ibnetdiscover does, and asks no older model" {
	on n1 ibnetdiscover >"$BATS_TEST_TMPDIR/stock"
	assert_equal "$(grep -c FDR10 "$BATS_TEST_TMPDIR/stock")" 4
	lab switch older replies none 0xff90
	assert_no_sweep_findings --quick --baseline "$BATS_TEST_TMPDIR/stock"
	assert_json '[.subnets[0].links[] | select(.speed == "FDR10")] | length' 2
}

@test "an FDR10 link that falls to QDR fails the sweep" {
	lab link left 8 speed QDR
	lab set n1 mlx4_0 speed QDR
	read -r switch port < <(lab where n1 mlx4_0)
	assert_sweep_findings 2 --quick <<-EOF
		link.slow $switch port $port QDR<FDR10, n1 mlx4_0
		link.slow left port 8 QDR<FDR10, right port 8
	EOF
}

@test "a switch that does not say whether it runs at FDR10 is unread, and not slow" {
	assert_no_sweep_findings --save-baseline
	lab switch right replies none 0xff90
	assert_sweep_findings 1 --quick <<<'fabric.unread FDR10 speeds not read'
}

@test "an FDR10 link that falls to QDR fails the node check, and a QDR card does not" {
	# Stores the switch's uplink, so that the check does not search for it.
	run -0 on n1 ibgate accept
	reset_counts n1
	run_check 0 n1
	assert_counts n1 smp=6
	lab set n1 mlx4_0 speed QDR
	run_check 2 n1
	assert_output --partial 'QDR<FDR10'
	run_check 1 n2
	assert_findings 'port.uncabled mlx4_0/2'
}

@test "a peer port that is silent about FDR10 does not lower what the link is held to" {
	set_config n1 '[gate]' 'mode = log' 'publish = no' 'timeout = 1500ms'
	run run_healthcheck n1
	lab set n1 mlx4_0 speed QDR
	lab set n1 mlx4_0 peer replies none 0xff90
	run_check 2 n1
	assert_findings 'link.slow mlx4_0'
}
