#!/usr/bin/env bats
# The sweep's reads of ARInfo, fans and ASIC temperature, on the lab's synthetic values.

load lib/harness
load lib/sweep

setup_file() {
	start_lab --extra-hosts 6 n1=single-edr spare=standby
}

# set_adaptive_routing on|off [SL_MASK]: on every switch.
set_adaptive_routing() {
	local name
	for name in $(sweep --quick --json | jq -r '.subnets[0].nodes[] | select(.tier) | .name'); do
		lab switch "$name" adaptive "$@"
	done
}

@test "adaptive routing is compared with the tier, and then with the baseline" {
	set_adaptive_routing on 0xfffe
	run -0 sweep
	assert_output --partial 'static routes traced between all hosts'
	lab switch spine2 adaptive off
	assert_sweep_findings 1 <<<'route.adaptive_mismatch spine2 differs in adaptive routing'

	lab switch spine2 adaptive on 0xfffe
	assert_no_sweep_findings --save-baseline
	set_adaptive_routing off
	assert_sweep_findings 1 <<<'drift.adaptive_routing leaf1 adaptive routing changed'
	assert_output --partial 'was on, SLs 0xfffe; is off'
}

@test "a failed fan warns and an overheated ASIC fails, except with --quick" {
	lab switch leaf1 fans 0x8
	lab switch spine1 temperature 110
	assert_sweep_findings 2 <<-'EOF'
		fabric.switch_temperature spine1 is too hot
		fabric.switch_fan leaf1 has a failed fan
	EOF
	assert_json '.subnets[0].nodes[] | select(.name == "spine1") |
		"\(.adaptive_routing) \(.temperature_celsius) \(.failed_fans)"' 'off 110 0'
	assert_no_sweep_findings --quick
}

@test "a timeout, a rejection or an implausible value is only a note" {
	lab switch leaf1 replies none 0xff20
	lab switch leaf2 replies error 0xff20
	lab switch spine1 temperature 4000
	lab switch spine2 fans 0xffff
	assert_sweep_findings 0 <<-'EOF'
		fabric.unread fan status not read
		fabric.unread ASIC temperature not read
		fabric.unread adaptive routing not read
	EOF
	assert_json '.findings[2].detail' '2 switches: leaf1, leaf2'
}
