#!/usr/bin/env bats
# The lab's AccessRegister agent, read through libibmad.

load lib/harness

setup_file() {
	start_lab n=h100
}

# read_register METHOD REGISTER WORD0 WORD1, from mlx5_0 itself.
read_register() {
	on n "$BUILD_DIR/tests/lab/lab-get-register" mlx5_0 \
		"$(on n cat /sys/class/infiniband/mlx5_0/ports/1/lid)" "$@"
}

@test "a staged ratio shows at once, and its error count grows with the reader's clock" {
	lab set n mlx5_0 phy effective_ber 2e-12
	lab clock n advance 10h
	run -0 read_register 1 0x5008 0x10016 0
	assert_line '0x6c 00000c02'
	# 2e-12 x 400 Gb/s x 10 h = 28,800 = 0x7080
	assert_line --regexp '^0x88 000070[89a].$'
}

@test "a device with a VS_Key ignores a request without it" {
	lab set n mlx5_0 vskey 0x1234
	run -1 read_register 1 0x5008 0x10016 0
}

@test "a Set or a clear bit is a violation, which fails the test" {
	run -0 read_register 1 0x5008 0x10016 0
	assert_no_lab_violation
	for request in '2 0x5008 0x10016 0' '1 0x5008 0x10016 0x80000000'; do
		# shellcheck disable=SC2086
		run read_register $request
		run ! assert_no_lab_violation
	done
}
