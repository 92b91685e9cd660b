# Puts the perftest stub where the health check and ssh sessions find it: "load lib/perftest".

export STUB_DIR=$BATS_FILE_TMPDIR/perftest

# Call it before each test. /usr/bin is private to the sandbox.
install_perftest() {
	local program
	rm -rf "$STUB_DIR"
	mkdir -p "$STUB_DIR/bin"
	for program in ib_{write,read}_{bw,lat}; do
		cp "$SOURCE_DIR/tests/system/stubs/perftest" "$STUB_DIR/bin/$program"
		{
			echo '#!/bin/bash'
			declare -px STUB_DIR PATH "${!LAB_@}"
			echo "exec $STUB_DIR/bin/$program \"\$@\""
		} | install /dev/stdin "/usr/bin/$program"
	done
}

remove_perftest() {
	rm /usr/bin/ib_{write,read}_{bw,lat}
}

# fault_under_load NODE DEVICE CHANGE...: makes this lab change whenever the port carries test traffic.
fault_under_load() {
	echo "[[ \$1 != '$1 $2' && \$2 != '$1 $2' ]] || lab set $*" >"$STUB_DIR/on-load"
}

# A new cable retrains the link, and has no fault.
replace_cable() {
	rm "$STUB_DIR/on-load"
	lab set "$1" "$2" flap
}
