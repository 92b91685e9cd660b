# Daemons that a script starts and later finds again, shared by the lab and the cluster.
# A record in $PID_DIR is "PID START_TIME", so a reused pid is never signalled.

# Sets $started; fails if the process is gone or a zombie.
read_start_time() {
	local line fields
	{ read -r line <"/proc/$1/stat"; } 2>/dev/null || return 1
	read -ra fields <<<"${line##*) }"
	[[ ${fields[0]} != Z ]] && started=${fields[19]}
}

# record_process NAME PID
record_process() {
	local started
	if read_start_time "$2"; then echo "$2 $started" >"$PID_DIR/$1"; fi
}

# is_running NAME: sets $pid, and fails unless that process still runs.
is_running() {
	local recorded started
	{ read -r pid recorded <"$PID_DIR/$1"; } 2>/dev/null &&
		read_start_time "$pid" && [[ $started == "$recorded" ]]
}

has_exited() {
	! is_running "$1"
}

# spawn NAME LOG COMMAND...: without the caller's terminal, its lock (9) or bats' pipes (3 and 4).
spawn() {
	setsid "${@:3}" </dev/null >>"$2" 2>&1 3>&- 4>&- 9<&- &
	record_process "$1" $!
	disown $!
}

# poll_until SECONDS COMMAND...: polls until the command succeeds.
poll_until() {
	local deadline=$((SECONDS + $1))
	until "${@:2}"; do
		((SECONDS <= deadline)) || return 1
		sleep 0.02
	done
}
