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

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# count OUTCOME RESULTS
count() { grep --count "\"outcome\":\"$1\"" "$2" || true; }
