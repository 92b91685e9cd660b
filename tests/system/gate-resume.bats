#!/usr/bin/env bats
# The gate never oscillates: back-off, holds, forgiving, boot and maintenance.

load lib/harness
load lib/gate

setup_file() {
	start_lab n1=h100
	start_cluster n1
}

boot_diskless() {
	lab reboot n1
	wipe_state n1
	lab clock n1 advance 5m
}

start_maintenance() {
	scontrol create reservation ReservationName=work StartTime=now Duration=60 Users=root \
		Flags=MAINT,IGNORE_JOBS Nodes=n1
	wait_until assert_prints '*MAINT*' get_node_state n1
}

@test "the wait doubles, and the third relapse is held, across boots that wipe the state" {
	for minutes in 10 20 40; do
		break_link n1
		run -2 run_healthcheck n1
		assert_drained n1 'ibgate: mlx5_3 2X<4X*'
		repair_link n1
		if ((minutes == 20)); then boot_diskless; fi
		assert_resumes_after $minutes n1
	done
	boot_diskless
	break_link n1
	run -2 run_healthcheck n1
	assert_drained n1 'ibgate: held mlx5_3 2X<4X*'
	assert_syslog n1 event=hold
	run -0 on n1 ibgate history
	assert_line 'Repeats:  3'

	repair_link n1
	boot_diskless
	check_after 8d n1
	check_after 8d n1
	assert_drained n1 'ibgate: held *'
}

@test "a person's resume lifts a hold, and a fault that is still there starts afresh" {
	write_config <<<$'[gate]\nhold_after = 1'
	break_link n1
	run -2 run_healthcheck n1
	repair_link n1
	assert_resumes_after 10 n1
	break_link n1
	run -2 run_healthcheck n1
	assert_drained n1 'ibgate: held *'

	scontrol update NodeName=n1 State=RESUME
	run -2 run_healthcheck n1
	assert_drained n1 'ibgate: mlx5_3 2X<4X*'
	repair_link n1
	assert_resumes_after 10 n1
}

@test "a technician who reseated a cable three times does not fight the gate" {
	run -0 run_healthcheck n1
	flap_link n1 3
	run -2 run_healthcheck n1
	assert_drained n1 'ibgate: mlx5_3 flapping*'

	scontrol update NodeName=n1 State=RESUME
	run -0 run_prolog n1
	run -0 run_healthcheck n1
	assert_not_drained n1
	assert_syslog n1 event=forgiven
}

@test "a manual resume does not reset the link-downs after the first job that follows it" {
	break_link n1
	run -2 run_healthcheck n1
	repair_link n1
	lab clock n1 advance 1m
	flap_link n1 1
	scontrol update NodeName=n1 State=RESUME
	run -0 run_prolog n1
	lab clock n1 advance 1m
	flap_link n1 3
	run -2 run_healthcheck n1
	assert_drained n1 'ibgate: mlx5_3 flapping*'
	run -2 on n1 ibgate check
	assert_output --partial '3 link-downs within an hour'
}

@test "a link that has stopped flapping resumes one quiet period after its last flap" {
	run -0 run_healthcheck n1
	flap_link n1 4
	run -2 run_healthcheck n1
	lab clock n1 advance 8m
	flap_link n1 1
	assert_resumes_after 10 n1
}

@test "a diskless node still knows how many ports it had" {
	run -0 run_healthcheck n1
	lab set n1 mlx5_3 remove vfio-pci
	boot_diskless
	run -2 run_healthcheck n1
	assert_drained n1
}

@test "a diskless node is held to its count of ports only under the profile that made it" {
	write_config <<<$'[profile all]\nports = 9'
	run -2 run_healthcheck n1
	boot_diskless
	run -2 run_healthcheck n1
	remove_config
	boot_diskless
	run -0 run_healthcheck n1

	write_config <<<$'[profile all]\nignore = mlx5_3'
	boot_diskless
	run -0 run_healthcheck n1
	lab set n1 mlx5_4 remove vfio-pci
	boot_diskless
	run -2 run_healthcheck n1
	assert_output --partial '6 of 7 ports found'
}

@test "a port that comes up after slurmd drains nothing, and asks the controller nothing" {
	run -0 run_healthcheck n1
	lab reboot n1
	lab set n1 mlx5_3 unplug
	lab set n1 mlx5_4 init
	before=$(count_requests)
	run run_healthcheck n1
	assert_output --partial 'still initializing'
	assert_equal "$(count_requests)" "$before"

	lab set n1 mlx5_3 plug
	lab set n1 mlx5_4 plug
	check_after 15s n1
	assert_success
	assert_not_drained n1
}

@test "a port that is still down when the boot's grace ends drains the node" {
	run -0 run_healthcheck n1
	lab reboot n1
	lab set n1 mlx5_3 unplug
	check_after 2m n1
	assert_not_drained n1
	check_after 1m n1
	assert_drained n1 'ibgate: mlx5_3 down*'
}

@test "ports that stay in Init point at the subnet manager, and resume once it is back" {
	run -0 run_healthcheck n1
	lab sm stop
	lab reboot n1
	check_after 10s n1
	assert_not_drained n1
	check_after 5m n1
	assert_drained n1 'ibgate: mlx5_0 *Init*'
	assert_output --partial 'subnet manager'

	lab sm start
	run -0 run_healthcheck n1
	assert_not_drained n1
}

@test "a port in Init drains after init_grace even if the history cannot be saved" {
	make_state_read_only n1
	lab set n1 mlx5_3 init
	run run_healthcheck n1
	assert_not_drained n1
	check_after 1m n1
	assert_drained n1 'ibgate: mlx5_3 *Init*'
}

@test "in a maintenance reservation a fault is reported, and drains only afterwards" {
	start_maintenance
	lab set n1 mlx5_3 unplug
	run -2 run_healthcheck n1
	run -0 run_prolog n1
	assert_not_drained n1
	assert_syslog n1 'event=maintenance .*mlx5_3 down'
	run -2 ibgate fleet n1
	assert_line --regexp '^ +not drained: maintenance reservation$'

	scontrol delete ReservationName=work
	run -2 run_healthcheck n1
	assert_drained n1
}

@test "link-downs are forgiven up to the end of a maintenance reservation" {
	run -0 run_healthcheck n1
	start_maintenance
	flap_link n1 1
	run -0 run_healthcheck n1
	flap_link n1 3
	scontrol delete ReservationName=work
	run -0 run_healthcheck n1
	assert_not_drained n1
}
