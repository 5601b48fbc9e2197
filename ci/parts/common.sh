# shellcheck shell=bash
# What the parts of `ci/test --all` share. They run in the root of the checkout.
set -euo pipefail
export COLLCHECK=$PWD/target/release/collcheck REFERENCE=$PWD/.stacks/reference
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

debian_packages() {
    if ! dpkg --status "$@" >/dev/null 2>&1; then
        apt-get update --quiet
        DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends "$@"
    fi
}

# The releases in tests/real/releases.rs.
every_release() {
    ci/stacks ucc-1.{3.0,4.4,5.0,5.1,6.0,7.0} openmpi-4.1.{1..6} openmpi-5.0.{0,2,3,5,6,7,8,10} \
        mpich-4.{0.2,0.3,1.1,1.2,2.1,2.2,2.3,3.0,3.1,3.2} mpich-5.0.{0..2} mvapich-4.1 intelmpi-2021.{17,19}.0 \
        ucx-1.{13.1,14.1,15.0,16.0,17.0,18.1,19.1,20.1}
    debian_packages libucx-dev
    debian_mpich
}

# Debian's MPICH in the shape of a stack, since some defects need its build options.
debian_mpich() {
    debian_packages mpich libmpich-dev
    mkdir -p .stacks/debian-mpich/{bin,lib}
    ln -sfn /usr/bin/mpiexec.mpich .stacks/debian-mpich/bin/mpiexec
    ln -sfn /usr/bin/hydra_pmi_proxy .stacks/debian-mpich/bin/hydra_pmi_proxy
    ln -sfn /usr/include/*/mpich .stacks/debian-mpich/include
    ln -sfn /usr/lib/*/libmpich.so .stacks/debian-mpich/lib/libmpi.so
}

# use_debian SUITE: makes containers/run start from an image that is bootstrapped here, so that no registry is needed.
use_debian() {
    debian_packages podman runc debootstrap
    # crun refuses hybrid cgroups, and podman's default limits exceed those of some build machines.
    export BASE=localhost/collcheck-$1-base RUN_OPTIONS="--runtime runc --ulimit nofile=4096:4096 --ulimit nproc=4096:4096"
    export BUILD_OPTIONS="$RUN_OPTIONS --network host"
    if ! podman image exists "$BASE"; then
        debootstrap --variant=minbase "$1" "$scratch/root" >/dev/null
        # sid's index expires within a week, and a build machine's mirror may be a snapshot. Signatures are still checked.
        [ "$1" != sid ] || echo 'Acquire::Check-Valid-Until "false";' >"$scratch/root/etc/apt/apt.conf.d/snapshot"
        tar --create --directory "$scratch/root" . | podman import - "$BASE"
    fi
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# count OUTCOME RESULTS
count() { grep --count "\"outcome\":\"$1\"" "$2" || true; }
