# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the scripts share: the Debian packages each needs, and the build folder.
# shellcheck disable=SC2034  # the lists are read by the scripts that source this file

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(gcc libc6-dev meson ninja-build pkgconf
    libunicorn-dev libelf-dev libdw-dev libiberty-dev libjansson-dev libinih-dev uthash-dev
    zlib1g-dev libprotobuf-c-dev protobuf-c-compiler libcapstone-dev)
demo_packages=("${build_packages[@]}"
    gcc-arm-none-eabi libnewlib-arm-none-eabi libstb-dev)
test_packages=("${demo_packages[@]}"
    g++ clang lld libclang-rt-dev libcmocka-dev python3-pytest qemu-system-arm time
    libstdc++-arm-none-eabi-newlib picolibc-arm-none-eabi libxxhash-dev
    chromium chromium-driver python3-selenium fonts-dejavu-core
    golang-go valgrind cmark-gfm python3-jsonschema libdevel-nytprof-perl
    python3-junitparser python3-yaml jq
    cmake make git zsh fish bash-completion mandoc nodejs)
# Node's own builds bring their npm, and conflict with Debian's.
command -v npm >/dev/null || test_packages+=(npm)
release_packages=("${demo_packages[@]}"
    build-essential debhelper lintian git python3-pytest)
lint_packages=("${test_packages[@]}"
    clang-format clang-tidy shellcheck flake8 mypy node-typescript eslint)

install_missing() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed. These must be present: $*" >&2
        return
    fi
    local installed package missing=() as_root=()
    installed=" $(dpkg-query -W -f '${Package}=${db:Status-Status} ')"
    for package; do
        [[ $installed == *" $package=installed "* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    local said
    said=$("$@" 2>&1) || { echo "$said" >&2; return 1; }
}

# The tests open exports in it, and call this side by side. Debian does not package it.
install_speedscope() {
    local folder=$root/build/npm
    mkdir -p "$folder"
    (
        flock 9
        [[ ! -f $folder/installed ]] || exit 0
        quietly npm install --prefix "$folder" --ignore-scripts --no-audit speedscope@1.25.0
        touch "$folder/installed"
    ) 9>"$folder/lock"
}

# configure FOLDER [OPTION...]: configures a Meson build, whether or not it exists.
configure() {
    local again=()
    [[ ! -f $1/build.ninja ]] || again=(--reconfigure)
    quietly meson setup "${again[@]}" "${@:2}" "$1" "$root"
}
