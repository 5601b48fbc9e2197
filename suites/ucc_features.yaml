# The other promises of ucc.h.
format: 1
suite: test_active_set
api: ucc
aliases: test_active_set_2
scenarios:
  basic:
    kind: active_set
    matrix:
      collective: bcast
      world: 8
      ranks: [2, 3, 4, 8]
      start: [0, 1, 7]
      stride: [1, 2, 3, m1, m2]
      root: [0, 1, last]
      count: [1, 3000]
  tags:
    kind: active_set
    matrix: {collective: bcast, world: 8, ranks: [2, 3], start: 1, stride: 2, root: [0, last], form: [nonblocking, persistent], count: [5, 70000], in_flight: 3, tagged: true}
  repeated:
    kind: active_set
    profile: full
    matrix: {collective: bcast, world: 8, ranks: [2, 3], start: 1, stride: 2, type: [uint8, float64], count: [5, 70000], repeat: 4}
  nodes:
    kind: active_set
    profile: full
    matrix: {collective: bcast, world: 6, ranks: [2, 3], start: [0, 1, 5], stride: [1, 2, m1], root: [0, last], count: [1, 3000], nodes: 3, placement: uneven}
---
format: 1
suite: test_timeout
api: ucc
scenarios:
  absent_rank:
    kind: timeout
    matrix: {collective: [allreduce, barrier, alltoall], ranks: 2}
  every_collective:
    kind: timeout
    profile: full
    matrix: {collective: all, ranks: 3, count: [1, 100000]}
---
format: 1
suite: test_callback
api: ucc
scenarios:
  completion:
    kind: collective
    matrix: {collective: all, ranks: [1, 3], form: [nonblocking, persistent], count: [0, 1, 20000], callback: true}
---
format: 1
suite: test_user_type
api: ucc
scenarios:
  contiguous:
    kind: collective
    matrix: {collective: all, ranks: [2, 3, 5], root: [0, last], type: contiguous, op: user_sum, count: [1, 7, 3000], in_place: [false, true]}
  callbacks:
    kind: collective
    matrix: {collective: allreduce, ranks: 3, type: contiguous, op: user_sum, count: 3000, callback: true}
---
format: 1
suite: test_one_sided
api: ucc
scenarios:
  mapped:
    kind: one_sided
    matrix: {collective: [alltoall, alltoallv], ranks: 3, count: [1, 5000], repeat: 3}
  sizes:
    kind: one_sided
    profile: full
    matrix: {collective: [alltoall, alltoallv], ranks: [2, 5, 8], form: [blocking, persistent], type: [uint8, float64], count: [1, 33, 70000], width: [32, 64], repeat: 3}
  handles:
    kind: one_sided
    profile: full
    matrix: {collective: alltoall, ranks: [2, 5], form: [blocking, nonblocking], type: [uint8, float64], count: [1, 70000], repeat: 3, handles: true}
  # Ranks fetch their blocks in place of sending them.
  gets:
    kind: one_sided
    profile: full
    env: {UCC_TL_UCP_ALLTOALL_ONESIDED_ALG: get}
    matrix: {collective: alltoall, ranks: [2, 5], type: [uint8, float64], count: [1, 70000], repeat: 3, handles: [false, true]}
