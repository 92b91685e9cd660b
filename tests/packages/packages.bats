#!/usr/bin/env bats
# Each way of installing, in a Debian root that holds nothing else. See "run" beside this file.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

setup() {
	ROOT=$WORK/root
	cp -a "$WORK/clean" "$ROOT"
	cp -r "$WORK/packages" "$ROOT/packages"
	cp /etc/hosts /etc/resolv.conf "$ROOT/etc"
	apt-config dump Acquire | grep -iE 'proxy|::check-' >"$ROOT/etc/apt/apt.conf.d/host" || true
	git clone --quiet --bare --no-local "$TOP" "$ROOT/slurm-ibgate.git"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$ROOT/usr/sbin/policy-rc.d"
}

teardown() {
	rm -rf --one-file-system "$ROOT"
}

# The root becomes the real root of private namespaces, since the lab makes namespaces of its own.
run_in_root() {
	# shellcheck disable=SC2016 # the inner shell expands them
	unshare --mount --pid --fork --kill-child bash -ec '
		mount --rbind "$0" "$0" && cd "$0"
		mount -t proc proc proc && mount --rbind /sys sys && mount --rbind /dev dev
		pivot_root . mnt && umount --lazy /mnt
		exec env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive "$@"' "$ROOT" "$@"
}

apt_install() {
	run_in_root apt-get -qq update
	run_in_root apt-get -qq install --no-install-recommends "$@" >/dev/null
}

# clone [PACKAGE...]
clone() {
	apt_install git "$@"
	run_in_root git clone --quiet file:///slurm-ibgate.git /src
}

# Debian 12 has no GCC 16, so the root gets this machine's, which must have a prefix of its own.
mount_compiler() {
	local prefix
	prefix=$(realpath "$(gcc -print-file-name=include)/../../../../..")
	[[ $prefix != /usr ]]
	cp -a --parents "$prefix" "$ROOT"
	cp -a "$(command -v gcc)" "$ROOT/usr/local/bin"
}

clone_for_demo() {
	local packages
	mapfile -t packages < <(sed -n '/^\[demo\]/,/^$/{/^[a-z]/p}' "$TOP/contrib/dependencies.txt")
	clone "${packages[@]}" "$@"
}

# demo_with_installed PLUGIN: the demo, with nothing staged over what the packages put there.
demo_with_installed() {
	mkdir -p "$ROOT"/stage/{root/etc,tests/lab}
	cp "$BUILD"/tests/lab/{ibgate-lab.so,lab-ctl,lab-daemon,lab-enter} "$ROOT/stage/tests/lab"
	printf 'export %s\n' PREFIX=/usr SBINDIR=/usr/sbin SYSCONFDIR=/etc CONFIG_FILE=/etc/ibgate.conf \
		STATE_DIR=/var/lib/ibgate RUNSTATEDIR=/run "PLUGIN=$1" SOURCE_DIR=/src BUILD_DIR=/stage \
		>"$ROOT/stage/paths"
	run -0 run_in_root /src/tests/system/lib/sandbox /stage /src/contrib/demo-story
	assert_drained_and_resumed
}

assert_drained_and_resumed() {
	assert_line --regexp '^gpu1 ibgate: mlx5_3 down .*; mlx5_9 2X<4X'
	assert_line --partial 'The node has resumed by itself'
}

@test "the Debian packages change no Slurm setting, gate a node, and warn when removed" {
	local slurm_files
	clone_for_demo
	slurm_files=$(ls -lR "$ROOT/etc/slurm")
	run_in_root bash -c 'apt-get -qq install --no-install-recommends /packages/slurm-ibgate{,-plugin}_*.deb' >/dev/null
	assert_equal "$(ls -lR "$ROOT/etc/slurm")" "$slurm_files"
	assert_equal "$(find "$ROOT/etc/systemd" -name 'ibgate*')" ''

	demo_with_installed "$(run_in_root dpkg -L slurm-ibgate-plugin | grep '/ibgate\.so$')"

	echo 'required /somewhere/ibgate.so' >"$ROOT/etc/slurm/plugstack.conf"
	run -0 run_in_root apt-get -qq remove slurm-ibgate
	assert_output --partial 'WARNING: ibgate.so is being removed'
	assert_output --partial '/etc/slurm/plugstack.conf:1:required /somewhere/ibgate.so'
}

@test "each plugin package is tied to its Slurm release" {
	local release next
	release=$("$TOP/contrib/packages/slurm-release")
	next=$("$TOP/contrib/packages/slurm-release" 1)
	run -0 dpkg-deb --field "$WORK"/packages/slurm-ibgate-plugin_*.deb Depends
	assert_output --regexp "basic-plugins \(>= $release\).*basic-plugins \(<< $next\)"
	run -0 rpm --query --package --requires "$WORK"/packages/slurm-ibgate-plugin-[0-9]*.rpm
	assert_line "slurm >= $release"
	assert_line "slurm < $next"
}

@test "no packaged program has an RPATH, whatever the compiler adds" {
	local package
	for package in "$WORK"/packages/slurm-ibgate{,-plugin}_*.deb; do dpkg-deb --extract "$package" "$ROOT/files"; done
	run -0 find "$ROOT/files" -type f \( -name ibgate-tools -o -path '*/sbin/ibgate' -o -name ibgate.so \) \
		-exec readelf --dynamic {} +
	assert_equal "$(grep -c 'Dynamic section' <<<"$output")" 3
	refute_output --regexp 'R(UN)?PATH'
}

@test "lintian finds no error in the Debian packages" {
	run -0 lintian --allow-root --fail-on error "$WORK"/packages/*.deb
}

@test "the RPM packages gate a node, and warn when removed" {
	clone_for_demo rpm libinih1 libjansson4 libglib2.0-0 libcsv3 libyaml-0-2 libibmad5 libslurm-dev
	run_in_root bash -c 'rpm --install --force-debian --nodeps /packages/slurm-ibgate{,-plugin}-[0-9]*.rpm'

	demo_with_installed "$(run_in_root rpm -ql slurm-ibgate-plugin | grep '/ibgate\.so$')"

	run -0 run_in_root rpm --erase --force-debian --nodeps slurm-ibgate-plugin
	assert_output --partial 'WARNING: ibgate.so is being removed'
}

@test "a git clone runs the demo with no other set-up than a compiler" {
	clone
	mount_compiler
	run -0 run_in_root /src/contrib/demo
	assert_drained_and_resumed
}
