#!/usr/bin/env bats
# Slips on the command line get an answer that leads on.

load lib/harness

setup() { :; }
teardown() { :; }

@test "help before a command gives that command's help" {
	run -0 ibgate help check
	assert_line --index 0 --partial 'Usage: ibgate check'
	run -0 ibgate --help fleet
	assert_line --index 0 --partial 'Usage: ibgate fleet'
}

@test "a command is suggested for a typo, and not for another word" {
	run -3 ibgate chekc
	assert_output "ibgate: unknown command 'chekc'; did you mean 'check'?"
	run -3 ibgate status
	assert_output "ibgate: unknown command 'status'; 'ibgate --help' lists them"
}

@test "a node's name after a local command is refused, with the reason" {
	run -3 ibgate history gpu2
	assert_line --index 0 "ibgate history: unexpected 'gpu2': this command works on the host where it runs"
}

@test "a command that lacks permission suggests root" {
	run -3 as_nobody ibgate accept
	assert_output --regexp 'Permission denied\. Try it as root$'
}

@test "-h and -V work as in Slurm's own commands" {
	run -0 ibgate check -h
	assert_line --index 0 --partial 'Usage: ibgate check'
	assert_prints 'ibgate [0-9]*' ibgate -V
}

@test "an empty --config is named as the cause" {
	run -3 ibgate check --config ''
	assert_line --index 0 'ibgate check: --config names no file'
}

@test "a site's link to a hook runs that hook, whatever its name" {
	ln -s "$SBINDIR/ibgate-prolog" "$BATS_TEST_TMPDIR/gate"
	ln -s gate "$BATS_TEST_TMPDIR/50-ib"
	PATH=$BATS_TEST_TMPDIR:$PATH run -0 50-ib --help
	assert_line --index 0 --partial 'Usage: ibgate prolog'
}
