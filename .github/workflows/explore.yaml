name: Explore

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      seeds:
        description: FIRST-LAST. The default is 300 seeds that no earlier run has had.
        required: false

permissions:
  contents: read

jobs:
  explore:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        # The last patch of each supported line.
        argo: [v4.1.2, v4.0.10, v3.7.18, v3.6.19, v3.5.15]
    env:
      ARGO: ${{ matrix.argo }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: argoproj/argo-workflows
          ref: ${{ matrix.argo }}
          sparse-checkout: manifests/base/crds/minimal
          path: bin/argo-source
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - name: Copy Argo's binaries out of its images
        run: |
          mkdir -p bin/argo
          docker cp "$(docker create "quay.io/argoproj/workflow-controller:$ARGO"):/bin/workflow-controller" bin/argo
          docker cp "$(docker create "quay.io/argoproj/argocli:$ARGO"):/bin/argo" bin/argo
      - name: Explore
        # Naming the shell turns on pipefail.
        shell: bash
        env:
          ALLOW_SUDO: "1"
          SEEDS: ${{ inputs.seeds }}
        run: |
          first=$((1000000 + GITHUB_RUN_NUMBER * 300))
          make --silent explore ARGO_BIN=bin/argo ARGO_CRDS=bin/argo-source/manifests/base/crds/minimal \
            SEEDS="${SEEDS:-$first-$((first + 299))}" | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: explore-${{ matrix.argo }}
          path: bin/explore
