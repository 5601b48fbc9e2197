# Include from .gitlab-ci.yml. Set the variable COLLCHECK_GIT to collcheck's git URL, and replace the line that
# installs the stack with the one that builds yours.
collcheck:
  image: rust:1-trixie
  parallel: 2
  script:
    - apt-get update && apt-get install --yes libucx0 openmpi-bin
    - cargo install --locked --git "$COLLCHECK_GIT"
    - export GTEST_TOTAL_SHARDS=$CI_NODE_TOTAL GTEST_SHARD_INDEX=$((CI_NODE_INDEX - 1))
    - collcheck --prefix /usr --junit junit.xml --html report.html --results results.jsonl
  artifacts:
    when: always
    paths: [report.html, results.jsonl]
    reports:
      junit: junit.xml
