# What `ucc_test_mpi -c allreduce` runs with the flags in benches/compare.rs, and what benches/bare_m.c runs.
format: 1
suite: workload
api: ucc
scenarios:
  m:
    kind: collective
    matrix:
      collective: allreduce
      ranks: [2, 4, 8]
      type: [int32, int64, float32, float64]
      op: [sum, max]
      bytes: [64, 2048, 65536]
      in_place: [false, true]
      repeat: 100
