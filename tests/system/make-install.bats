#!/usr/bin/env bats
# What "make install" may and may not touch.

load lib/harness

# The rest of this file sees a machine where only its scratch space can be written, and the build.
setup_file() {
	local mount layer=$BATS_FILE_TMPDIR
	while read -r mount; do
		mount -n -o remount,bind,ro "$mount"
	done < <(findmnt --list --noheadings --output TARGET | grep -vE '^/(dev|proc|sys)(/|$)' | sort -u)
	mkdir "$layer"/{upper,work}
	mount -n -t overlay -o "lowerdir=$BUILD_DIR,upperdir=$layer/upper,workdir=$layer/work" overlay "$BUILD_DIR"
}

setup() {
	root=$BATS_TEST_TMPDIR/root
}

make_in_root() {
	make --silent -C "$BUILD_DIR" "$1" DESTDIR="$root"
}

@test "the install writes nothing outside the directories that configure was given" {
	local path
	run ! touch /etc/probe /usr/lib/probe
	make_in_root install
	assert [ -x "$root$SBINDIR/ibgate" ]
	while read -r path; do
		[[ $path/ == @("$PREFIX"|"$SYSCONFDIR"|"$STATE_DIR"|"${PLUGIN%/*}")/* ]] ||
			fail "$path is outside $PREFIX"
	done < <(find "$root" \( ! -type d -o -empty \) -printf '/%P\n')
}

@test "a configuration and a node's state survive an install and an uninstall" {
	mkdir -p "$root$SYSCONFDIR" "$root$STATE_DIR"
	echo 'ours' | tee "$root$CONFIG_FILE" >"$root$STATE_DIR/n1.json"
	make_in_root install
	assert_prints $'ours\nours' cat "$root$CONFIG_FILE" "$root$STATE_DIR/n1.json"
	make_in_root uninstall
	assert_prints $'ours\nours' cat "$root$CONFIG_FILE" "$root$STATE_DIR/n1.json"
	assert_prints 2 grep -c . <(find "$root" ! -type d)
}

@test "everyone can reach what root installs, whatever root's umask" {
	(umask 077 && make_in_root install)
	assert_prints '' find "$root" ! -perm -o+r -o -type d ! -perm -o+x
}

@test "an uninstall names the line that would then stop slurmd" {
	mount -n -t tmpfs tmpfs /etc/slurm
	echo "required $PLUGIN" >/etc/slurm/plugstack.conf
	make_in_root install
	run -0 make_in_root uninstall
	assert_output --partial "/etc/slurm/plugstack.conf:1:required $PLUGIN"
}

@test "configure refuses a relative path for Slurm" {
	cd "$BATS_TEST_TMPDIR"
	ln -s /usr slurm
	run ! "$SOURCE_DIR/configure" --with-slurm=slurm
	assert_output --regexp "needs an absolute path, not 'slurm'|source directory already configured"
}
