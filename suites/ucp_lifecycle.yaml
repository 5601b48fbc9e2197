# Contexts and workers of UCX alone.
format: 1
suite: test_ucp_lifecycle
api: ucp
scenarios:
  thread_modes:
    kind: ucp_lifecycle
    matrix: {ranks: [1, 3], thread_mode: [single, serialized, multiple], repeat: 2}
  worker_failure:
    kind: worker_failure
    env: {UCX_MM_FIFO_SIZE: "3"}    # not a power of two
