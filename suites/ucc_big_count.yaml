# Each boundary is crossed with the smallest type and the fewest ranks that reach it.
format: 1
suite: test_big_count
api: ucc
anchors:
  edges: &edges [1Gi-1, 1Gi+1, 2Gi-1, 2Gi+1, 4Gi-1, 4Gi+1]
  above: &above [2Gi+1, 4Gi+1]
scenarios:
  # Tiny blocks, far apart on untouched address space.
  displacements:
    kind: collective
    matrix:
      collective: [allgatherv, alltoallv, gatherv, scatterv]
      ranks: [2, 3]
      form: [blocking, persistent]
      type: [uint8, int32]
      count: 5
      layout: sparse
      offset: [256Mi-1, 256Mi+1, 512Mi-1, 512Mi+1, 1Gi-1, 1Gi+1, 2Gi-1, 2Gi+1, 4Gi-1, 4Gi+1]
  # One rank's block. Every UCC call is nonblocking, so there is one form.
  block:
    kind: collective
    profile: full
    matrix:
      - {collective: [bcast, reduce, allreduce], type: uint8, op: bxor, count: *edges}
      - {collective: [allgatherv, alltoallv, gatherv, scatterv, reduce_scatterv], type: uint8, op: bxor, count: *edges, layout: single}
      - {collective: [gather, scatter, allgather, alltoall, reduce_scatter], type: uint8, op: bxor, count: 2Gi+1}
      - {collective: [bcast, reduce, allreduce], type: int32, op: max, bytes: *above}
      - {collective: [allgatherv, alltoallv, gatherv, scatterv, reduce_scatterv], type: int32, op: max, bytes: *above, layout: single}
  total:
    kind: collective
    profile: full
    matrix:
      - {collective: &parted [allgather, allgatherv, alltoall, alltoallv, gather, gatherv, scatter, scatterv, reduce_scatter, reduce_scatterv], type: uint8, op: bxor, total: *edges}
      - {collective: *parted, type: int32, op: max, total_bytes: *above}
  # Two of the four blocks, as a tree joins them.
  partial_sums:
    kind: collective
    profile: full
    matrix: {collective: [gather, allgather, scatterv, reduce_scatter], ranks: 4, type: uint8, op: bxor, count: [512Mi+1, 1Gi-1, 1Gi+1]}
  algorithms:
    kind: collective
    profile: full
    matrix: {collective: bcast, algorithm: all, tuning: [default, radix3], type: uint8, count: 2Gi+1}
  variants:
    kind: collective
    profile: full
    matrix:
      - {collective: reduce, world: 3, members: reversed, via: ep_map, root: last, op: max, bytes: 2Gi+1, in_place: true, late: true, repeat: 2}
      - {collective: bcast, job: threads, form: persistent, type: uint8, count: 2Gi+1, tagged: true, callback: true}
  nodes:
    kind: collective
    profile: full
    matrix: {collective: bcast, ranks: 3, type: int32, bytes: 2Gi+1, nodes: 2, placement: cyclic}
