# A release's files. The justfile imports this.

# Pack the binary, its manual and licences into dist/release, with the install script and checksums
dist: build
    rm -f dist/release/memorandum-*-"$(rustc --print host-tuple)".tar.gz
    release/archive.sh dist/memorandum dist/release

# Put the wheel, the npm package and the components there too
dist-packages: package
    rm -f dist/release/{*.whl,*.tgz,*-components.tar.gz}
    release/packages.sh dist/release

# Time a newcomer, from the install script to a fact that the real Claude Code recalls. Run `clients` once before
time-install: dist node-modules node-22
    PATH="{{ cache }}/node/bin:$PATH"; {{ within }} 30 node tests/clients/newcomer.js dist/release

# Check the release workflow and its scripts
lint-release: python (conda "linters" "actionlint shellcheck" "command -v actionlint && command -v shellcheck")
    PATH="{{ cache }}/linters/bin:$PATH"; actionlint && shellcheck x .ci/run release/*.sh
    "{{ venv }}/bin/mypy" release
