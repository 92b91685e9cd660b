# Starts and inspects ibgate watch. The inspecting functions refer to the last one started.

watch_pids=()

# start_watch NODE DEVICE_COUNT: returns once that many devices are open.
start_watch() {
	lab run "$1" ibgate watch 3>&- &
	watch_pid=$!
	watch_pids+=("$watch_pid")
	wait_until assert_prints "$2" count_open_devices
}

stop_watches() {
	local pid
	for pid in "${watch_pids[@]}"; do
		kill -KILL "$pid"
		wait "$pid" 2>/dev/null || true
	done
	watch_pids=()
}

# In the lab, an open device is a socket with two descriptors: one for commands and one for events.
count_open_devices() {
	find "/proc/$watch_pid/fd" -lname 'socket:*' -printf '%l\n' | sort | uniq -d | wc -l
}

count_threads() {
	awk '$1 == "Threads:" { print $2 }' "/proc/$watch_pid/status"
}

are_threads_blocked() {
	! grep -q '^State:.R' "/proc/$watch_pid"/task/*/status
}

count_context_switches() {
	awk '/ctxt_switches/ { sum += $2 } END { print sum }' "/proc/$watch_pid"/task/*/status
}
