# One ctest test for each scenario:  cmake -S ci/ctest -B build -DCOLLCHECK=/path/to/collcheck -DSTACK=/prefix
cmake_minimum_required(VERSION 3.31)
project(collcheck_tests NONE)
enable_testing()
include(GoogleTest)

add_executable(collcheck IMPORTED)
set_target_properties(collcheck PROPERTIES IMPORTED_LOCATION "${COLLCHECK}")
gtest_discover_tests(collcheck
  DISCOVERY_MODE PRE_TEST
  DISCOVERY_TIMEOUT 60
  EXTRA_ARGS --prefix "${STACK}"
  DISCOVERY_EXTRA_ARGS --prefix "${STACK}")
