# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this file use its variables
# What the scripts share: the packages that they need, and the way that they build.

SOURCE_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
# The build folders go here, and are reused by the next run.
BUILD_ROOT=$(realpath -m "${BUILD_ROOT:-$SOURCE_DIR}")
JOBS=${JOBS:-$(nproc)}

# Debian and Ubuntu packages. Of "a|b" either will do, and the first is installed if neither is.
BUILD_PACKAGES=(gcc libc6-dev cmake ninja-build 'pkg-config|pkgconf' git ca-certificates
	libgit2-dev libsqlite3-dev libcjson-dev libseccomp-dev nettle-dev libncurses-dev libvterm-dev
	'libcurl4-openssl-dev|libcurl4-gnutls-dev')
DEB_PACKAGES=(dpkg-dev file)
TEST_PACKAGES=(libcmocka-dev bats jq python3 sqlite3 tmux procps util-linux bsdutils
	iproute2 git-lfs gh gdb clangd python3-venv openssh-server openssh-client curl 'cron|cronie' systemd
	slurmctld slurmd slurm-client munge
	bubblewrap time zsh fish tcsh bash-completion mandoc "${DEB_PACKAGES[@]}"
	xfsprogs btrfs-progs strace composer git-crypt gnupg rsync fakeroot make)
LINT_PACKAGES=(libcmocka-dev clang-format clang-tidy shellcheck)

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

is_installed() {
	local choices
	IFS='|' read -ra choices <<<"$1"
	[[ $(dpkg-query -W -f '${db:Status-Status};' "${choices[@]}" 2>/dev/null) =~ (^|;)installed ]]
}

# install_packages PACKAGE...: asks for root only if one of them is missing.
install_packages() {
	local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -y)

	if ! command -v apt-get >/dev/null; then
		echo "This is not Debian or Ubuntu. Assuming the counterparts of: $*" >&2
		return
	fi
	for package; do
		is_installed "$package" || missing+=("${package%%|*}")
	done
	((${#missing[@]})) || return 0
	if ((EUID != 0)); then
		command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
		apt=(sudo "${apt[@]}")
	fi
	echo "Installing ${missing[*]}"
	# One unreachable source fails the update, though the others may have all that we need.
	"${apt[@]}" update || echo "Going on with the package lists that there are." >&2
	"${apt[@]}" -o DPkg::Lock::Timeout=120 install --no-install-recommends "${missing[@]}" ||
		die "cannot install ${missing[*]}"
}

# configure DIR [CMAKE_OPTION...]
configure() {
	local generator=() log
	# CMake refuses to change the generator of a folder that was configured by hand.
	[[ -e $1/CMakeCache.txt ]] || generator=(-G Ninja)
	log=$(cmake -S "$SOURCE_DIR" -B "$1" "${generator[@]}" "${@:2}" 2>&1) ||
		die "cannot configure $1:"$'\n'"$log"
}

# build DIR [CMAKE_OPTION...]: quiet, unless it fails.
build() {
	local log
	echo "Building in $1"
	configure "$@"
	log=$(cmake --build "$1" --parallel "$JOBS" 2>&1) || die "the build failed:"$'\n'"$log"
}

# make_deb BUILD_DIR DIR: leaves only the package in DIR, and prints its path.
make_deb() {
	local log
	rm -f "$2"/sessions_*.deb
	log=$(cpack --config "$1/CPackConfig.cmake" -B "$2" 2>&1) || die "cannot package:"$'\n'"$log"
	rm -rf "$2/_CPack_Packages"
	echo "$2"/sessions_*.deb
}

# summarise TALLY...: counts the lines that tally.awk wrote, and fails if a test did.
summarise() {
	cat "$@" | awk -F '\t' '
		{ count[$1]++ }
		$1 != "passed" { print $1 ": " $2 }
		END {
			printf "%d passed, %d failed, %d skipped\n", count["passed"], count["failed"],
				count["skipped"]
			exit count["failed"] > 0
		}'
}
