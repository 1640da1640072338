name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        # An executable runs on the system that built it and on later ones.
        system: [ubuntu-22.04, ubuntu-22.04-arm, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - run: PATH="$RUNNER_TEMP/bin:$PATH" make binary
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap
      - name: Check the version, and run the demo with the executable's own Python
        run: |
          export XDG_CACHE_HOME="$RUNNER_TEMP/cache"
          checksum=$(echo dist/*.sha256)
          test "$("${checksum%.sha256}" --version)" = "pdks ${GITHUB_REF_NAME#v}"
          "$XDG_CACHE_HOME"/polydeukes/program/*/bin/python examples/demo.py
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.system }}
          path: dist/pdks-*
  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: sha256sum --check ./*.sha256
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes pdks-*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
