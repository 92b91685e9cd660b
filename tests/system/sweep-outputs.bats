#!/usr/bin/env bats
# The sweep's store, trends and outputs, and what it does with Slurm and with several subnets.

load lib/harness
load lib/sweep

setup_file() {
	start_lab n1=single-edr n2=h100 both=two-subnets n3=single-edr spare=standby
	start_cluster n2
}

@test "a host sweeps each of its subnets once, and keeps them apart" {
	run -0 on n2 ibgate sweep --json
	assert_json '.subnets | length' 1
	for _ in first second; do
		run -1 on both ibgate sweep --json --save-baseline
	done
	run -1 on both ibgate sweep --json
	assert_json '[.subnets[].origin] | join(" ")' 'mlx5_0 mlx5_1'
	assert_json '[.subnets[].baseline] | unique | length' 2
	assert_json '.findings[] | "\(.code) \(.where.name)"' 'manager.no_standby island-sm mlx5_0'
}

@test "a subnet keeps its baseline when its only switch is replaced" {
	run -1 on both ibgate sweep --save-baseline
	lab switch island1 guid 0xabcd00
	run -1 on both ibgate sweep --quick
	assert_output --partial 'island1 is a new switch'
}

@test "a subnet is not left out in silence when the port to it is down" {
	run -1 on both ibgate sweep --quick
	lab set both mlx5_1 unplug
	run -3 on both ibgate sweep --quick
	assert_output --partial 'mlx5_1 is down, and its subnet was last swept at'
	write_config <<<$'[profile one]\nignore = mlx5_1'
	run -0 on both ibgate sweep --quick
}

@test "a subnet is not left out in silence when the card to it has vanished" {
	printf -v config '[sweep]\nstore = %s' "$BATS_TEST_TMPDIR/shared"
	write_config <<<"$config"
	run -1 on both ibgate sweep --quick
	lab set both mlx5_1 remove
	run -3 on both ibgate sweep --quick
	assert_output --partial 'mlx5_1 is gone, and its subnet was last swept at'
	# Another host that shares the store never had that card.
	assert_no_sweep_findings --quick
	write_config <<<"$config"$'\n[profile one]\nignore = mlx5_1'
	run -0 on both ibgate sweep --quick
}

@test "a bad host link is named by its Slurm node, and drains it only when asked" {
	assert_no_sweep_findings --quick
	lab set n2 mlx5_3 width 2X
	lab set n2 mlx5_4 unplug
	run -2 sweep --quick --json
	assert_json '[.findings[].node] | join(" ")' 'n2 n2'
	assert_not_drained n2

	run -2 sweep --quick --drain
	assert_drained n2 'ibgate: held mlx5_3 2X<4X, leaf2 port 2'
}

@test "--drain leaves a node alone for a link that is merely down, or between switches" {
	assert_no_sweep_findings --quick
	lab set n2 mlx5_4 unplug
	lab link leaf1 33 width 2X
	lab switch leaf1 description 'n2 leaf'
	run -2 sweep --quick --drain
	refute_output --regexp '2X<4X.*node n2'
	assert_not_drained n2
}

@test "a released node is held again only for new link-downs" {
	assert_no_sweep_findings --quick
	for _ in first second; do
		lab clock n1 advance 10m
		lab set n2 mlx5_3 counter link_downed +5
		lab set n2 mlx5_3 peer-counter link_downed +5
		run -2 sweep --quick --drain
		assert_drained n2 'ibgate: held mlx5_3 flapping, leaf2 port 2'
		ibgate release n2
		run -1 sweep --quick --drain
		assert_output --partial 'but not since its node was held'
		assert_not_drained n2
	done
}

@test "--drain holds a node for the errors that the sweep before it showed, and only once" {
	assert_no_sweep_findings --quick
	for status in 1 2; do
		lab clock n1 advance 1d
		lab set n2 mlx5_3 counter symbol_error +9000
		run "-$status" sweep --quick
	done
	lab clock n1 advance 1m
	run -2 sweep --quick --drain
	assert_drained n2 'ibgate: held mlx5_3 symbol errors, leaf2 port 2'
	ibgate release n2
	for _ in first second; do
		lab set n2 mlx5_3 counter symbol_error +1
		run -1 sweep --quick --drain
		assert_not_drained n2
	done
	for status in 1 1 2; do
		lab clock n1 advance 5m
		lab set n2 mlx5_3 counter symbol_error +9000
		run "-$status" sweep --quick
	done
	run -2 sweep --quick --drain
	assert_drained n2
}

@test "the link-downs of a repair do not hold a node again, on any of its links" {
	assert_no_sweep_findings --quick
	lab set n2 mlx5_3 width 2X
	run -2 sweep --quick --drain
	lab set n2 mlx5_3 width 4X
	for device in mlx5_3 mlx5_4; do
		run sweep --quick
		lab clock n1 advance 10m
		lab set n2 "$device" counter link_downed +5
		lab set n2 "$device" peer-counter link_downed +5
	done
	ibgate release n2
	for _ in first second; do
		run -1 sweep --quick --drain
		assert_not_drained n2
	done
}

@test "--trend ranks and plots the links that are getting worse" {
	run -3 sweep --trend
	assert_no_sweep_findings --quick
	for errors in 10 10 10 40 200 500; do
		lab clock n1 advance 1d
		lab link leaf1 33 counter symbol_error "+$errors"
		lab link leaf1 34 counter symbol_error +20
		lab link leaf1 35 counter symbol_error "+$((errors / 10))"
		run sweep --quick
	done
	LC_ALL=C.UTF-8 run -1 sweep --trend
	assert_line --index 0 '2 links are getting worse over 6 stored sweeps'
	assert_line --index 1 ' 1. leaf1 port 33, spine1 port 1'
	assert_line --index 2 '    ▁▁▁▂▄█  10 errors a night 5 days ago, 500 now'
	assert_line --index 3 --partial ' 2. leaf1 port 35'
}

count_stored() {
	find "$(get_sweep_directory)" -name 'sweep-*' | wc -l
}

@test "old sweeps are pruned and the baseline is not" {
	write_config <<<$'[sweep]\nkeep = 10d'
	assert_no_sweep_findings --save-baseline
	for _ in {1..12}; do
		lab clock n1 advance 1d
		sweep --quick >/dev/null
	done
	lab clock n1 advance 12h
	assert_no_sweep_findings --quick
	assert_prints 11 count_stored
	[[ -s $(get_sweep_directory)/baseline.json ]]
}

@test "a clock that jumps years ahead, and back, prunes no sweep" {
	for step in +1d +1d +1d +900d +1d +1d -900d +1d; do
		lab clock n1 step "$step"
		assert_no_sweep_findings --quick
	done
	assert_prints 7 count_stored
}

@test "a sweep killed between its two files loses no error and counts none twice" {
	assert_no_sweep_findings --quick
	lab link leaf1 33 counter link_downed 1
	cp "$(get_sweep_directory)/last.json" "$BATS_TEST_TMPDIR"
	assert_no_sweep_findings --quick
	cp "$BATS_TEST_TMPDIR/last.json" "$(get_sweep_directory)"

	assert_no_sweep_findings --quick
	assert_equal "$(jq '.periods[].links[].flaps' "$(get_sweep_directory)"/sweep-*)" 1
}

@test "two sweeps at once both evaluate, and a killed one leaves the store as it was" {
	assert_no_sweep_findings --quick
	cp "$(get_sweep_directory)/last.json" "$BATS_TEST_TMPDIR"
	lab run n1 ibgate sweep --quick --interval 1h 3>&- &
	wait_until grep -q ":$(stat --format %i "$(get_sweep_directory)/lock") " /proc/locks
	assert_sweep_findings 1 --quick <<<'sweep.trouble the store is not usable'
	kill -KILL $!
	wait $! || true
	cmp "$(get_sweep_directory)/last.json" "$BATS_TEST_TMPDIR/last.json"
	assert_no_sweep_findings --quick
}

@test "a newer store is left alone, and a corrupt one is set aside" {
	assert_no_sweep_findings --quick
	last=$(get_sweep_directory)/last.json
	sed -i 's/"version":1/"version":99/' "$last"
	assert_sweep_findings 1 --quick <<<'sweep.trouble the store is not usable'
	grep -q '"version":99' "$last"

	truncate --size 100 "$last"
	assert_sweep_findings 1 --quick <<<'sweep.trouble the store is not usable'
	[[ -s $last.corrupt ]]
	assert_no_sweep_findings --quick
}

@test "a full disk warns and hides no finding" {
	fill_state n1
	lab link leaf1 33 width 2X
	run -2 sweep --quick --json
	assert_json '[.findings[].code] | join(" ")' 'link.narrow fabric.leaf_uplinks sweep.trouble'
}

@test "notify hears of each change once, and the text file has the verdict" {
	cd "$BATS_TEST_TMPDIR"
	printf '#!/bin/sh\ncat >>%s/events\n' "$PWD" >notify
	chmod +x notify
	write_config <<-EOF
		[gate]
		notify = $PWD/notify
		[sweep]
		textfile = $PWD/sweep.prom
	EOF
	assert_no_sweep_findings --quick
	lab link leaf1 33 width 2X
	for _ in first second; do run -2 sweep --quick; done
	grep -q '^ibgate_sweep_finding{code="link.narrow",.*where="leaf1 port 33".*} 1$' sweep.prom
	lab link leaf1 33 width 4X
	assert_no_sweep_findings --quick
	assert_equal "$(jq -r .reason events)" $'failed: 1 failure, 1 warning\nhealthy'
	grep -qx 'ibgate_sweep_verdict 0' sweep.prom

	lab set n1 mlx5_0 unplug
	run -3 sweep
	grep -qx 'ibgate_sweep_verdict 3' sweep.prom
}

@test "the page marks the bad link, needs no other file, and shows descriptions as text" {
	page=$BATS_TEST_TMPDIR/page.html
	lab switch leaf1 description $'<i>leaf</i>\e[1m\'"&'
	lab link leaf1 33 width 2X
	run -2 sweep --html "$page"
	refute_output --partial $'\e'
	grep -q "class='bad failure" "$page"
	grep -q '&lt;i&gt;leaf' "$page"
	refute grep -E "<i>|<script|src=|href='[^#]" "$page"
}
