# What UCC's gtest runs for test_allreduce_host/{10,13,14,17}.single*.
format: 1
suite: workload
api: ucc
scenarios:
  g:
    kind: collective
    matrix:
      collective: allreduce
      world: 16
      ranks: [1, 2, 8, 11, 16]
      form: [blocking, persistent]
      type: [int32, float32]
      op: [sum, max]
      count: [4, 256, 65536]
      in_place: [false, true]
