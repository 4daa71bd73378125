# Tests every change. Deploys main too, once the repository variables of docs/guides/google-cloud.md are set.
name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  # A deployment that is cut short leaves regions on different versions.
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  PROJECT: ${{ vars.GCP_PROJECT }}
  IDENTITY_PROVIDER: ${{ vars.GCP_IDENTITY_PROVIDER }}
  PRIMARY_REGION: ${{ vars.GCP_PRIMARY_REGION }}
  BALANCER_IP: ${{ vars.GCP_BALANCER_IP }}
  MAX_INSTANCES: ${{ vars.GCP_MAX_INSTANCES }}
  DOMAIN: ${{ vars.YOURL_DOMAIN }}
  GOOGLE_CLIENT_ID: ${{ vars.YOURL_GOOGLE_CLIENT_ID }}
  IMAGE: ${{ vars.GCP_PRIMARY_REGION }}-docker.pkg.dev/${{ vars.GCP_PROJECT }}/yourl/yourl:${{ github.sha }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      # For Kafka and Cassandra, which takes no newer one.
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      - uses: google-github-actions/setup-gcloud@v3
        with:
          install_components: bigtable,cbt,pubsub-emulator
      # scripts/server installs Mailpit with it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install Rust and actionlint
        # A fixed Rust, so that a new clippy cannot fail a change that did not cause it.
        run: |
          rustup default 1.96.0
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/yourl
            ~/.cargo/registry
          key: ci-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
          restore-keys: ci-
      - name: Let the tests of a full disk mount one of their own
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  image:
    needs: test
    # The later jobs need this one, so they are skipped with it.
    if: >-
      github.event_name == 'push'
      && vars.GCP_PROJECT != '' && vars.GCP_IDENTITY_PROVIDER != ''
      && vars.GCP_PRIMARY_REGION != '' && vars.GCP_REGIONS != ''
      && vars.GCP_BALANCER_IP != '' && vars.YOURL_DOMAIN != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      # Before signing in, since the credentials are short-lived and the build is long.
      - run: docker build --file deploy/Dockerfile --tag "$IMAGE" .
      - uses: ./.github/actions/google-cloud
      - name: Push to Artifact Registry
        run: |
          gcloud auth configure-docker "${IMAGE%%/*}" --quiet
          docker push "$IMAGE"

  # Tables come first, and workers before the instances whose batches they must read.
  workers:
    needs: image
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/google-cloud
      - run: deploy/cloud-run/deploy admin "$PRIMARY_REGION"
      - run: deploy/cloud-run/deploy worker "$PRIMARY_REGION"

  regions:
    needs: workers
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write
    strategy:
      # One at a time, so that a version that cannot start stops at the first region.
      max-parallel: 1
      matrix:
        region: ${{ fromJSON(vars.GCP_REGIONS) }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/google-cloud
      - run: deploy/cloud-run/deploy service "$REGION"
        env:
          REGION: ${{ matrix.region }}
