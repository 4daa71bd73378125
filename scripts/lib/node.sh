# shellcheck shell=bash
# Node.js and the packages of package.json.

need_node_packages() {
  need node nodejs node
  # The oldest that package.json allows.
  node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 20019 ? 1 : 0)' ||
    unavailable "Node.js $(node --version) is too old. Install version 20.19 or later."
  need npm npm node
  # npm writes the second file as an install ends.
  if [ "$ROOT/package-lock.json" -nt "$ROOT/node_modules/.package-lock.json" ]; then
    step "Installing npm packages"
    (cd "$ROOT" && npm ci --ignore-scripts --no-audit --no-fund >&2)
  fi
}
