# A scheduled scan on GitHub Actions. Copy it to .github/workflows/ in the repository that holds the zoo, and
# nightly.toml to pipelines/. The job fails when a gate does, and the report is kept either way.
name: Nightly model scan

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Each run adds to the history of the one before.
concurrency:
  group: zooscan-nightly

jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true

      - name: Install zooscan
        env:
          # A repository variable: the git URL of zooscan.
          ZOOSCAN_GIT_URL: ${{ vars.ZOOSCAN_GIT_URL }}
        run: cargo install --locked --git "${ZOOSCAN_GIT_URL:?set the repository variable ZOOSCAN_GIT_URL}" zooscan

      - name: Restore the history
        uses: actions/cache/restore@v4
        with:
          path: pipelines/out/history.db
          key: zooscan-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: zooscan-history-

      - name: Scan and check the gates
        run: zooscan run pipelines/nightly.toml

      - name: Show what changed
        if: ${{ !cancelled() && hashFiles('pipelines/out/nightly/summary.md') != '' }}
        run: cat pipelines/out/nightly/summary.md >> "$GITHUB_STEP_SUMMARY"

      - name: Save the history
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: pipelines/out/history.db
          key: zooscan-history-${{ github.run_id }}-${{ github.run_attempt }}

      # GitHub evicts caches, so the history is kept with the report too.
      - name: Keep the report and the history
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: zooscan-report
          path: pipelines/out
