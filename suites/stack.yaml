# Loading, versions and start-up. A failure of one of these is recorded under any selection.
format: 1
suite: test_stack
scenarios:
  ucp_load: {api: ucp, kind: stack_load}
  ucp_environment: {api: ucp, kind: stack_environment}
  ucp_start: {api: ucp, kind: stack_start}
  ucp_teardown: {api: ucp, kind: stack_teardown}
  ucc_load: {api: ucc, kind: stack_load}
  ucc_version: {api: ucc, kind: stack_version}
  ucc_environment: {api: ucc, kind: stack_environment}
  ucc_start: {api: ucc, kind: stack_start}
  ucc_teardown: {api: ucc, kind: stack_teardown}
  mpi_load: {api: mpi, kind: stack_load}
  mpi_environment: {api: mpi, kind: stack_environment}
  mpi_start: {api: mpi, kind: stack_start}
  mpi_teardown: {api: mpi, kind: stack_teardown}
