#!/bin/sh
# Installs Memorandum from a release's URL or folder, once its checksum is right. docs/install.md has more.
set -eu

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit "${2:-1}"
}

usage() {
  fail "usage: sh install.sh URL|FOLDER [PREFIX], where PREFIX is ~/.local unless given" 2
}

# This machine, as Rust names it.
platform() {
  case $(uname -m) in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) fail "no archive is made for $(uname -m); build from source" ;;
  esac
  case $(uname -s) in
    Linux) echo "$processor-unknown-linux-gnu" ;;
    Darwin) echo "$processor-apple-darwin" ;;
    MINGW* | MSYS*) echo "$processor-pc-windows-msvc" ;;
    *) fail "no archive is made for $(uname -s); build from source" ;;
  esac
}

# Brings one of the release's files into the work folder.
fetch() {
  case $release in
    https://* | http://*)
      command -v curl >/dev/null || fail "a URL needs curl; or download the release, and name its folder"
      curl --fail --silent --show-error --globoff --location --proto-redir =https --output "$work/$1" "$release/$1"
      ;;
    *) cp "$release/$1" "$work/$1" ;;
  esac || fail "cannot get $1 from $release"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Copies files into a folder below the prefix.
place() {
  folder=$prefix/$1
  shift
  mkdir -p "$folder"
  cp -R "$@" "$folder"
}

# Everything is in functions, so that the script does nothing if its own download was cut short.
main() {
  [ $# -eq 1 ] || [ $# -eq 2 ] || usage
  for word; do
    case $word in '' | -*) usage ;; esac
  done
  release=${1%/}
  prefix=${2:-$HOME/.local}
  case $prefix in /* | ?:*) ;; *) prefix=$PWD/$prefix ;; esac
  platform=$(platform)
  case $platform in
    *-windows-*) program=memorandum.exe ;;
    *) program=memorandum ;;
  esac

  # Work beside the binary's destination: /tmp may forbid running programs, and a rename can then install it.
  { mkdir -p "$prefix/bin" && work=$(mktemp -d "$prefix/bin/.memorandum.XXXXXX"); } || fail "cannot write to $prefix/bin"
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM

  fetch SHA256SUMS
  line=$(grep -E "^[0-9a-f]{64} [ *]memorandum-[0-9][0-9A-Za-z.-]*-$platform\.tar\.gz\$" "$work/SHA256SUMS") ||
    fail "$release has no archive for $platform"
  [ "$(echo "$line" | wc -l)" -eq 1 ] || fail "$release has several archives for $platform"
  archive=${line##*[ *]}
  fetch "$archive"
  [ "$(sha256 <"$work/$archive")" = "${line%% *}" ] || fail "$archive does not match its checksum, so nothing was installed"

  (cd "$work" && tar -xzof "$archive") || fail "cannot unpack $archive"
  files=$work/${archive%.tar.gz}
  version=$("$files/$program" --version) || fail "the binary does not run on this system; build from source"

  place share/man/man1 "$files"/man/*
  place share/bash-completion/completions "$files/completions/memorandum.bash"
  place share/zsh/site-functions "$files/completions/_memorandum"
  place share/fish/vendor_completions.d "$files/completions/memorandum.fish"
  rm -rf "$prefix/share/doc/memorandum"
  place share/doc/memorandum "$files"/*.md "$files"/LICENSE-* "$files/docs" "$files/licences"
  # A rename leaves a running server with the old file.
  mv -f "$files/$program" "$prefix/bin/$program"

  printf 'Installed %s as %s\n' "$version" "$prefix/bin/$program"
  case :$PATH: in
    *:"$prefix/bin":*) ;;
    *) printf 'Add %s to your PATH.\n' "$prefix/bin" ;;
  esac
  echo "Next, connect an assistant: memorandum connect claude-code --hooks"
}

main "$@"
