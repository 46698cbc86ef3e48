name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
      # cosign signs with the workflow's own identity, so there is no key to keep.
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          # The release notes list the commits since the last tag.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          # Nothing from another run's cache gets into a release.
          cache: false
      - uses: sigstore/cosign-installer@v4.0.0
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Fetch the tools, and name the registry
        run: |
          for tool in helm goreleaser syft; do
            path=$(hack/tools.sh "$tool")
            dirname "$path" >>"$GITHUB_PATH"
          done
          echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"

      # The image comes first, because install.yaml needs its digest.
      - name: Build and push the image
        id: image
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          build-args: VERSION=${{ github.ref_name }}
          tags: ${{ env.REGISTRY }}/wfmend:${{ github.ref_name }}
          labels: org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
          sbom: true
          push: true

      - name: Sign the image
        run: cosign sign --yes "$REGISTRY/wfmend@$DIGEST"
        env:
          DIGEST: ${{ steps.image.outputs.digest }}

      - name: Build and sign the files, and draft the release
        run: goreleaser release --clean
        env:
          VERSION: ${{ github.ref_name }}
          IMG: ${{ env.REGISTRY }}/wfmend:${{ github.ref_name }}@${{ steps.image.outputs.digest }}
          GITHUB_TOKEN: ${{ github.token }}

      - name: Push and sign the chart
        # Naming the shell turns on pipefail.
        shell: bash
        run: |
          helm push bin/manifests/wfmend-*.tgz "oci://$REGISTRY/charts" 2>&1 | tee "$RUNNER_TEMP/pushed"
          digest=$(awk '$1 == "Digest:" { print $2 }' "$RUNNER_TEMP/pushed")
          cosign sign --yes "$REGISTRY/charts/wfmend@$digest"

      - name: Attach the krew manifest, and publish the release
        run: |
          gh release upload "$GITHUB_REF_NAME" dist/krew/wfmend.yaml
          gh release edit "$GITHUB_REF_NAME" --draft=false
        env:
          GH_TOKEN: ${{ github.token }}
