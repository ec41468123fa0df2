name: Release

on:
  workflow_dispatch:
    inputs:
      type:
        description: The least kind of release. A "feat:" commit raises it to minor.
        type: choice
        options: [patch, minor, major]
        default: patch

concurrency: release

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RELEASE_TYPE: ${{ inputs.type }}

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  # The version comes first, since it is compiled into everything that is built.
  version:
    runs-on: ubuntu-24.04
    permissions:
      contents: write # A dry run still checks that it could push.
    outputs:
      version: ${{ steps.next.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci --prefix release
      - id: next
        run: release/node_modules/.bin/semantic-release --dry-run
        env:
          GITHUB_TOKEN: ${{ github.token }}

  semver:
    needs: version
    if: needs.version.outputs.version != ''
    runs-on: ubuntu-24.04
    env:
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: node release/stamp.mjs "$VERSION"
      - id: last
        run: echo "tag=$(git tag --list 'v*' --merged --sort=-version:refname | head -n 1)" >> "$GITHUB_OUTPUT"
      - if: steps.last.outputs.tag != ''
        uses: obi1kenobi/cargo-semver-checks-action@v2
        with:
          baseline-rev: ${{ steps.last.outputs.tag }}
          feature-group: all-features

  native:
    needs: version
    if: needs.version.outputs.version != ''
    strategy:
      matrix:
        # `platform` is Node's name for it. The older Ubuntu keeps the glibc that is needed low.
        include:
          - { runner: ubuntu-22.04, platform: linux-x64, addon: libalmanac_node.so, command: almanac }
          - { runner: ubuntu-22.04-arm, platform: linux-arm64, addon: libalmanac_node.so, command: almanac }
          - { runner: macos-15, platform: darwin-arm64, addon: libalmanac_node.dylib, command: almanac }
          - { runner: macos-15-intel, platform: darwin-x64, addon: libalmanac_node.dylib, command: almanac }
          - { runner: windows-2025, platform: win32-x64, addon: almanac_node.dll, command: almanac.exe }
    runs-on: ${{ matrix.runner }}
    env:
      VERSION: ${{ needs.version.outputs.version }}
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: node release/stamp.mjs "$VERSION"
      - run: cargo build --locked --release --package almanac-cli --package almanac-node
      - name: Gather the addon and the command
        run: |
          mkdir -p npm/native dist
          cp target/release/${{ matrix.addon }} "npm/native/almanac.$PLATFORM.node"
          cp target/release/${{ matrix.command }} .
          tar -czf "dist/almanac-$VERSION-$PLATFORM.tar.gz" ${{ matrix.command }} LICENSE
      - name: Try both on this platform
        run: |
          ./${{ matrix.command }} list --sources installed
          node --input-type=module --eval "
            import { discover } from './npm/discovery.mjs';
            console.log(await discover({ sources: ['installed'] }));"
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.platform }}
          path: npm/native/
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.platform }}
          path: dist/

  tarball:
    needs: [version, native]
    runs-on: ubuntu-24.04
    env:
      VERSION: ${{ needs.version.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: node release/stamp.mjs "$VERSION"
      - run: npm ci --prefix npm
      - run: cargo xtask build-npm
      - uses: actions/download-artifact@v5
        with:
          pattern: addon-*
          path: npm/native
          merge-multiple: true
      - name: Pack, naming the repository that npm's provenance is checked against
        working-directory: npm
        run: |
          npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" repository.directory=npm
          npm pack --ignore-scripts
      - uses: actions/upload-artifact@v4
        with:
          name: dist-npm
          path: npm/*.tgz

  publish:
    needs: [test, semver, tarball]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write # The release commit, the tags and the GitHub release.
      id-token: write # Trusted publishing to crates.io and npm.
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v6
        with:
          node-version: 24 # Its npm can publish without a token.
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: npm ci --prefix release
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - id: crates
        uses: rust-lang/crates-io-auth-action@v1
      # Run through npm, this would publish with the older npm that semantic-release brings.
      - run: release/node_modules/.bin/semantic-release
        env:
          RELEASE_PUBLISH: "true"
          GITHUB_TOKEN: ${{ github.token }}
          CARGO_REGISTRY_TOKEN: ${{ steps.crates.outputs.token }}
