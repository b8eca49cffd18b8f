# A scheduled scan on GitHub Actions. Copy it to .github/workflows/ in the repository that holds the zoo, and
# nightly.toml to pipelines/. The job fails when a gate does, and the report is kept either way.
name: Nightly model scan

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Make this run the baseline, whatever got worse or if the history is lost
        type: boolean

permissions:
  contents: read
  actions: read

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

      # zooscan is built once for each of its commits, and both workflows share the result.
      - name: Find zooscan's commit
        id: zooscan
        env:
          # A repository variable: the git URL of zooscan.
          ZOOSCAN_GIT_URL: ${{ vars.ZOOSCAN_GIT_URL }}
        run: |
          commit=$(git ls-remote --exit-code "${ZOOSCAN_GIT_URL:?set the repository variable ZOOSCAN_GIT_URL}" HEAD)
          echo "commit=${commit:0:40}" >> "$GITHUB_OUTPUT"

      - name: Restore zooscan
        id: built
        uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/zooscan
          key: zooscan-binary-${{ runner.os }}-${{ runner.arch }}-${{ steps.zooscan.outputs.commit }}

      - name: Build zooscan
        if: ${{ steps.built.outputs.cache-hit != 'true' }}
        env:
          ZOOSCAN_GIT_URL: ${{ vars.ZOOSCAN_GIT_URL }}
          COMMIT: ${{ steps.zooscan.outputs.commit }}
        run: cargo install --locked --git "$ZOOSCAN_GIT_URL" --rev "$COMMIT" zooscan

      - name: Save zooscan
        if: ${{ steps.built.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v4
        with:
          path: ~/.cargo/bin/zooscan
          key: ${{ steps.built.outputs.cache-primary-key }}

      - name: Restore the history
        uses: actions/cache/restore@v4
        with:
          path: pipelines/out/history.db
          key: zooscan-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: zooscan-history-

      # GitHub evicts caches. Without its history the gate would have nothing to compare with, and pass.
      - name: Restore the history from the last report
        if: ${{ hashFiles('pipelines/out/history.db') == '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          MAY_START_ANEW: ${{ github.run_number == 1 || inputs.accept == true }}
        run: |
          last=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=zooscan-report&per_page=100" --jq '
            [.artifacts[] | select(.expired | not) | select(.workflow_run | .head_branch == env.GITHUB_REF_NAME
              and .head_repository_id == .repository_id)] | max_by(.created_at) | .workflow_run.id // empty')
          if [ -n "$last" ]; then
            gh run download "$last" --name zooscan-report --dir "$RUNNER_TEMP/last"
            mkdir -p pipelines/out
            cp "$RUNNER_TEMP/last/history.db" pipelines/out/
          elif [ "$MAY_START_ANEW" != true ]; then
            echo "::error::The history is neither in the cache nor in a report. Run this workflow by hand with 'accept' to start a new one."
            exit 1
          fi

      - name: Scan and check the gates
        run: zooscan run pipelines/nightly.toml ${{ inputs.accept && '--accept' || '' }}

      - name: Show what changed
        if: ${{ !cancelled() && hashFiles('pipelines/out/nightly/summary.md') != '' }}
        run: cat pipelines/out/nightly/summary.md >> "$GITHUB_STEP_SUMMARY"

      - name: Save the history
        if: ${{ !cancelled() && hashFiles('pipelines/out/history.db') != '' }}
        uses: actions/cache/save@v4
        with:
          path: pipelines/out/history.db
          key: zooscan-history-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Keep the report and the history
        if: ${{ !cancelled() && hashFiles('pipelines/out/history.db') != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: zooscan-report
          path: pipelines/out
          overwrite: true
