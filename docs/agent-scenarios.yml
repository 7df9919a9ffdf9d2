# Copy this file to .github/workflows/. The manual is docs/ci.md in the agent-scenarios package.
name: Agent scenarios

# A prompt changes an agent as much as code does, whatever its file type. Later patterns win.
on:
  pull_request:
    paths: ['**', '!docs/**', '!README.md', '**/prompts/**', '**/*.prompt.*']
  push:
    branches: [main]
    paths: ['**', '!docs/**', '!README.md', '**/prompts/**', '**/*.prompt.*']

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - name: Run the scenarios
        run: npx jest --shard="$SHARD" --passWithNoTests
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          AGENT_SCENARIOS_OUTPUT: agent-scenarios-report
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: agent-scenarios-shard-${{ matrix.shard }}
          path: agent-scenarios-report
          if-no-files-found: error
          overwrite: true

  # It asks the model only about scenarios whose recordings the pull request has left stale.
  review:
    if: ${{ github.event_name == 'pull_request' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - name: Review what has changed
        if: ${{ hashFiles('**/__recordings__/**/*.json', '!**/node_modules/**') != '' }}
        run: npx agent-scenarios review --max-runs 1000
        env:
          AGENT_SCENARIOS_OUTPUT: agent-scenarios-review
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && hashFiles('agent-scenarios-review/review.json') != '' }}
        with:
          name: agent-scenarios-review
          path: agent-scenarios-review
          overwrite: true

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - uses: actions/download-artifact@v5
        with:
          pattern: agent-scenarios-shard-*
          path: agent-scenarios-shards
      - name: Merge the shards
        run: |
          mapfile -t shards < <(find agent-scenarios-shards -name results.json)
          npx agent-scenarios merge "${shards[@]}" --output agent-scenarios-report
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && hashFiles('agent-scenarios-report/results.json') != '' }}
        with:
          name: agent-scenarios-report
          path: agent-scenarios-report
          overwrite: true
      - name: Compare with the base branch
        if: ${{ !cancelled() && github.event_name == 'pull_request' && hashFiles('agent-scenarios-report/results.json') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          runs=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch "$GITHUB_BASE_REF" --event push \
            --status completed --json databaseId --jq '.[].databaseId')
          for run in $runs; do
            reports=$(gh api "repos/$GITHUB_REPOSITORY/actions/runs/$run/artifacts?name=agent-scenarios-report" \
              --jq '[.artifacts[] | select(.expired | not)] | length')
            if [ "$reports" -gt 0 ]; then
              gh run download "$run" --name agent-scenarios-report --dir agent-scenarios-base
              exec npx agent-scenarios compare agent-scenarios-base agent-scenarios-report
            fi
          done
          echo 'The base branch has no report yet, so nothing was compared.' | tee -a "$GITHUB_STEP_SUMMARY"
      # The merged report knows only scenarios. An ordinary test can fail a shard too.
      - name: Require every shard to have passed
        if: ${{ !cancelled() && needs.shard.result != 'success' }}
        run: exit 1
