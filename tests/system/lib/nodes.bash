# The lab's nodes, and the product's configuration and state on them.

# start_lab [LAB_OPTION...] NODE=SHAPE...
start_lab() {
	local argument node
	rm -f "$CONFIG_FILE"
	mkdir -p "$NODES_DIR"
	# Mounted first, so that the nodes and the tests see the same file systems.
	for argument in sm= "$@"; do
		[[ $argument == *=* ]] || continue
		node=$NODES_DIR/${argument%%=*}
		mkdir "$node"
		mount -n -t tmpfs -o size=16m,mode=755 tmpfs "$node"
		mkdir "$node/state"
		chmod --reference="$STATE_DIR" "$node/state"
	done
	lab up "$@"
	for node in $(list_lab_nodes); do
		on "$node" mount -n --bind "$(get_state_directory "$node")" "$STATE_DIR"
		[[ $SYSCONFDIR -ef /etc ]] || on "$node" mount -n -t tmpfs -o mode=755 tmpfs "$SYSCONFDIR"
	done
}

# Including sm, which runs OpenSM.
list_lab_nodes() {
	[[ ! -d $NODES_DIR ]] || ls "$NODES_DIR"
}

select_nodes() {
	if (($#)); then echo "$@"; else list_lab_nodes; fi
}

# on NODE COMMAND...
on() {
	"$LAB_DIR/bin/lab-enter" "$LAB_DIR/nodes/$1" "${@:2}"
}

# run_healthcheck NODE: runs it as slurmd does.
run_healthcheck() {
	on "$1" env -i "SLURMD_NODENAME=$1" "$SBINDIR/ibgate-healthcheck"
}

# as_nobody COMMAND...; on a node: on NODE "${AS_NOBODY[@]}" COMMAND...
AS_NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)
as_nobody() {
	"${AS_NOBODY[@]}" "$@"
}

print_syslog() {
	lab syslog "$1"
}

# get_lab_stat NAME <<<"$(lab stats NODE)"
get_lab_stat() {
	sed -n "s/^$1 //p"
}

# A node's state directory, as the test reaches it without entering the node.
get_state_directory() {
	echo "$NODES_DIR/$1/state"
}

get_state_file() {
	echo "$NODES_DIR/$1/state/$1.json"
}

# write_config [NODE...] <TEXT: without a node, everywhere. What setup_file writes everywhere is
# what every test starts with.
# shellcheck disable=SC2120 # tests pass the nodes
write_config() {
	local node draft
	draft=$(mktemp)
	cat >"$draft"
	if (($# == 0)); then
		install -m 644 "$draft" "$CONFIG_FILE"
		[[ -n ${BATS_TEST_NUMBER:-} ]] || cp "$draft" "$TMPDIR/first.conf"
	fi
	for node in $(select_nodes "$@"); do
		on "$node" install -m 644 "$draft" "$CONFIG_FILE.new"
		on "$node" mv -T "$CONFIG_FILE.new" "$CONFIG_FILE"
	done
}

# remove_config [NODE...]
# shellcheck disable=SC2120 # tests pass the nodes
remove_config() {
	local node
	(($# > 0)) || rm -rf "$CONFIG_FILE"
	for node in $(select_nodes "$@"); do
		on "$node" rm -rf "$CONFIG_FILE"
	done
}

wipe_state() {
	find "$(get_state_directory "$1")" -mindepth 1 -delete
}

# The filler file is beside the state directory, on the same file system.
fill_state() {
	head -c 1G /dev/zero >"$NODES_DIR/$1/ballast" 2>/dev/null || true
}

make_state_read_only() {
	touch "$TMPDIR/read-only.$1"
	wait_until mount -n -o remount,ro "$NODES_DIR/$1"
}

# A FUSE mount that nobody serves: every access waits, as on a hard NFS mount without a server.
block_state() {
	local fuse
	exec {fuse}<>/dev/fuse
	on "$1" mount -n -i -t fuse -o "fd=$fuse,rootmode=40000,user_id=0,group_id=0,allow_other" \
		blocked "$STATE_DIR"
	sleep infinity &>/dev/null 3>&- 4>&- &
	echo $! >"$TMPDIR/blocker.$1"
	disown
	exec {fuse}>&-
}

unblock_state() {
	[[ -e $TMPDIR/blocker.$1 ]] || return 0
	kill "$(<"$TMPDIR/blocker.$1")"
	rm "$TMPDIR/blocker.$1"
	on "$1" umount -n -i -c --lazy "$STATE_DIR"
}

# Undoes fill_state, make_state_read_only and block_state. The files stay.
repair_state() {
	unblock_state "$1"
	if [[ -e $TMPDIR/read-only.$1 ]]; then
		mount -n -o remount,rw "$NODES_DIR/$1"
		rm "$TMPDIR/read-only.$1"
	fi
	rm -f "$NODES_DIR/$1/ballast"
}

reset_config() {
	if [[ -e $TMPDIR/first.conf ]]; then
		remove_config
		write_config <"$TMPDIR/first.conf"
	else
		remove_config
	fi
}

reset_state() {
	local node
	for node in $(list_lab_nodes); do
		repair_state "$node"
		wipe_state "$node"
		chown 0:0 "$(get_state_directory "$node")"
		chmod --reference="$STATE_DIR" "$(get_state_directory "$node")"
	done
}
