# Copy to .github/workflows/collcheck.yml. Set the repository variable COLLCHECK_GIT to collcheck's git URL, and
# replace the step that installs the stack with the one that builds yours.
name: collcheck
on: [push, pull_request]
jobs:
  collcheck:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1]
    env:
      GTEST_TOTAL_SHARDS: 2
      GTEST_SHARD_INDEX: ${{ matrix.shard }}
      COLLCHECK_GIT: ${{ vars.COLLCHECK_GIT }}
    steps:
      - run: sudo apt-get update && sudo apt-get install --yes libucx0 openmpi-bin
      - run: cargo install --locked --git "$COLLCHECK_GIT"
      - run: collcheck --prefix /usr --junit junit.xml --html report.html --results results.jsonl
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: collcheck-${{ matrix.shard }}
          path: |
            junit.xml
            report.html
            results.jsonl
