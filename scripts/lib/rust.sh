# shellcheck shell=bash
# A Rust toolchain that can build for the browser, and the build of the binary.

readonly WASM_TARGET=wasm32-unknown-unknown
# conda-forge's compiler and its WASM library must be of one version.
readonly CONDA_RUST_VERSION=1.96.0
readonly CONDA_RUST=$CACHE/rust
# Kafka, Cassandra and ClickHouse: off in a plain build, and on in packages, tests and the benchmark.
readonly LARGE_FLEET=--features=yourl/large-fleet

# Made absolute, since cargo runs from the root whatever the caller's folder.
case ${CARGO_TARGET_DIR:=$ROOT/target} in
  /*) ;;
  *) CARGO_TARGET_DIR=$PWD/$CARGO_TARGET_DIR ;;
esac
export CARGO_TARGET_DIR

need_rust() {
  need cc build-essential
  has_wasm_target rustc && return
  # An earlier fall-back to conda-forge shows that asking rustup again is of no use.
  if ! has_wasm_target "$CONDA_RUST/bin/rustc"; then
    add_wasm_target_with_rustup && return
    conda_install "$CONDA_RUST" "rust=$CONDA_RUST_VERSION" "rust-std-$WASM_TARGET=$CONDA_RUST_VERSION" ||
      unavailable "Rust with the WASM target is missing. Install rustup (https://rustup.rs)," \
        "then run: rustup target add $WASM_TARGET"
  fi
  export PATH=$CONDA_RUST/bin:$PATH
}

has_wasm_target() {
  local sysroot
  sysroot=$(cd "$ROOT" && "$1" --print sysroot 2>/dev/null) && [ -d "$sysroot/lib/rustlib/$WASM_TARGET" ]
}

add_wasm_target_with_rustup() {
  have rustup || return
  step "Adding the WASM target with rustup"
  (cd "$ROOT" && rustup target add "$WASM_TARGET" >&2) && has_wasm_target rustc
}

need_rust_linters() {
  { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 ||
    rustup component add rustfmt clippy >&2 ||
    unavailable "rustfmt or clippy is missing. Install both for the Rust toolchain on PATH."
}

# The Kafka client compiles librdkafka, against the system's OpenSSL.
need_large_fleet_tools() {
  need c++ g++
  need make make
  if [ "$(uname -s)" = Darwin ]; then
    # macOS has no OpenSSL of its own, and a package must run without Homebrew's.
    export OPENSSL_STATIC=1
    [ -n "${OPENSSL_DIR-}" ] || brew list openssl@3 >/dev/null 2>&1 || brew install openssl@3 >&2 ||
      unavailable "OpenSSL is missing. Install it with Homebrew, or set OPENSSL_DIR."
    return
  fi
  need pkg-config pkg-config
  pkg-config --exists openssl || { have apt-get && apt_install libssl-dev; } ||
    unavailable "OpenSSL's headers are missing. Install them (on Debian: apt-get install libssl-dev), then try again."
}

# build_yourl debug|quick|release [OPTION_OF_CARGO...]: builds the binary and points YOURL_BIN at it.
build_yourl() {
  local folder=$1 profile=$1
  shift
  [ "$folder" != debug ] || profile=dev
  need_rust
  export YOURL_BIN=$CARGO_TARGET_DIR/$folder/yourl
  step "Building YouRL ($folder)"
  [ -x "$YOURL_BIN" ] || say "The first build takes some minutes; later ones are much quicker."
  (cd "$ROOT" && cargo build --locked --profile "$profile" --package yourl "$@")
}

# build_packaged_yourl debug|release: the same, with the features of a package.
build_packaged_yourl() {
  need_large_fleet_tools
  build_yourl "$1" "$LARGE_FLEET"
}

# Makes YOURL_BIN an absolute path: to the caller's binary, or else to a release build.
need_release_yourl() {
  [ -n "${YOURL_BIN-}" ] || build_packaged_yourl release
  have "$YOURL_BIN" || fail "YOURL_BIN is not a program: $YOURL_BIN"
  YOURL_BIN=$(realpath "$(command -v "$YOURL_BIN")")
}
