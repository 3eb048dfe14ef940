name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: "1.95"
          components: clippy, rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - name: Check everything
        if: runner.os == 'Linux'
        run: |
          # The sandbox needs user namespaces, which Ubuntu holds back by default.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          .ci/run
      - name: Test and lint
        if: runner.os == 'macOS'
        run: brew install tmux && scripts/test && scripts/lint
      - run: scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: lens-${{ runner.os }}
          path: dist/
