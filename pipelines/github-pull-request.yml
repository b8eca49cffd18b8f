# Checks the models that a pull request changes against the last night that passed. Copy it to .github/workflows/,
# beside github-nightly.yml, whose history it reads and never changes.
name: Model check

on:
  pull_request:
    # The zoo's folder, here and in ZOO below.
    paths: ["tests/zoo/**"]

permissions:
  contents: read
  actions: read

env:
  ZOO: tests/zoo

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      # This is the merge with the base branch, which is its first parent.
      - uses: actions/checkout@v4
        with:
          lfs: true
          fetch-depth: 2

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
          key: zooscan-history-
          restore-keys: zooscan-history-

      - name: Restore the history from the last report
        if: ${{ hashFiles('pipelines/out/history.db') == '' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          last=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=zooscan-report&per_page=100" --jq '
            [.artifacts[] | select(.expired | not) | select(.workflow_run | .head_branch == env.GITHUB_BASE_REF
              and .head_repository_id == .repository_id)] | max_by(.created_at) | .workflow_run.id // empty')
          if [ -z "$last" ]; then
            echo "::error::There is no nightly run to compare with. Run the nightly workflow first."
            exit 1
          fi
          gh run download "$last" --name zooscan-report --dir "$RUNNER_TEMP/last"
          mkdir -p pipelines/out
          cp "$RUNNER_TEMP/last/history.db" pipelines/out/

      # zooscan sees for itself which models are gone.
      - name: Check the changed models
        shell: bash
        run: |
          git diff -z --name-only --no-renames --diff-filter=d HEAD^1 HEAD -- "$ZOO" > "$RUNNER_TEMP/changed"
          mapfile -d '' changed < "$RUNNER_TEMP/changed"
          zooscan run pipelines/nightly.toml --baseline previous --markdown --only "${changed[@]/#/./}" |
            tee -a "$GITHUB_STEP_SUMMARY"
