# Builds a release's files. It takes the tag from VERSION, and the image for install.yaml and the chart from IMG.
# .github/workflows/release.yaml runs this for a tag, and `make dist` runs it without signing or publishing.
version: 2
project_name: wfmend

before:
  hooks:
    # GoReleaser insists on an empty dist/, so these go elsewhere.
    - hack/package.sh {{ .Env.VERSION }} {{ .Env.IMG }} bin/manifests

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

builds:
  - main: ./cmd/wfmend
    # The flags are those of `make build`, so that both use the same compiled packages.
    env: [CGO_ENABLED=0]
    ldflags: ["-s -w -X github.com/wfmend/wfmend/internal/version.stamped={{ .Env.VERSION }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]

archives:
  - name_template: "wfmend_{{ .Env.VERSION }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]
    format_overrides:
      - {goos: windows, formats: [zip]}

sboms:
  - artifacts: archive
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]
    # The default arguments also look each module up on the network.
    args: [$artifact, --output, spdx-json=$document]

checksum:
  name_template: checksums.txt
  extra_files: &manifests
    - glob: bin/manifests/install.yaml
    - glob: bin/manifests/wfmend-*.tgz

# The checksums cover every other file, so one signature does too.
signs:
  - cmd: cosign
    artifacts: checksum
    signature: ${artifact}.sigstore.json
    args: [sign-blob, --yes, "--bundle=${signature}", "${artifact}"]

krews:
  - name: wfmend
    # The manifest is attached to the release, and is not sent to an index.
    skip_upload: true
    repository: &repository
      owner: '{{ envOrDefault "GITHUB_REPOSITORY_OWNER" "wfmend" }}'
      name: wfmend
    homepage: https://github.com/wfmend/wfmend
    short_description: Find and repair wrong Argo Workflow statuses
    description: |
      Finds nodes whose status Argo Workflows has recorded wrongly, explains
      the evidence, and repairs those that it can prove wrong.

changelog:
  use: git
  sort: asc

release:
  github: *repository
  # The workflow publishes the draft once the chart is pushed too.
  draft: true
  replace_existing_draft: true
  prerelease: auto
  extra_files: *manifests
