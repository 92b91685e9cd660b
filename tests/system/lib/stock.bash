# For the lab's own tests, which check it with rdma-core's stock tools. They set $node.

IB=/sys/class/infiniband
export IB

# assert_node_output REGEX COMMAND...: on $node, with the output on one line and single spaces.
assert_node_output() {
	local command_output
	command_output=$(on "$node" "${@:2}" 2>&1 | sed 's/:\.\.*/: /' | tr -s '\n\t ' ' ')
	[[ $command_output =~ $1 ]] || fail "on $node, '${*:2}' should match '$1', but printed: $command_output"
}

# assert_lab_rejects REGEX LAB_ARGUMENT...
assert_lab_rejects() {
	run ! lab "${@:2}"
	assert_output --regexp "$1"
}

get_lid() {
	printf '%d' "$(on "$node" cat "$IB/$1/ports/1/lid")"
}

get_switch_lid() {
	on "$node" ibswitches | sed -n "s/.*\"$1\" .* lid \([0-9]*\) .*/\1/p"
}

# find_peer_port DEVICE: sets $far to the LID and the port of its switch.
find_peer_port() {
	read -ra far < <(lab where "$node" "$1")
	far[0]=$(get_switch_lid "${far[0]}")
}

# assert_active DEVICE WIDTH SPEED RATE: in sysfs, verbs and MADs alike.
assert_active() {
	assert_node_output "^4: ACTIVE 5: LinkUp $4 Gb/sec \($2 $3\) $" cat "$IB/$1"/ports/1/{state,phys_state,rate}
	assert_node_output "PORT_ACTIVE .* active_width: $2 .* LINK_UP" ibv_devinfo -v -d "$1" -i 1
	assert_node_output "Lid: $(get_lid "$1") SMLid: 1 .* LinkWidthActive: $2 .* LinkState: Active" \
		smpquery -C "$1" -P 1 -D portinfo 0
}
