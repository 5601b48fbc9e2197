# Each boundary is crossed with the smallest type and the fewest ranks that reach it. A count beyond INT_MAX goes
# through the _c calls. A library without those crosses the same boundary in bytes, with a larger type.
format: 1
suite: test_mpi_big_count
api: mpi
anchors:
  edges: &edges [1Gi, 1Gi+1, 2Gi-1, 2Gi+1, 4Gi-1, 4Gi+1]
  above: &above [2Gi+1, 4Gi+1]
  forms: &forms [blocking, nonblocking]
  whole: &whole [bcast, reduce, allreduce, scan, exscan, neighbor_allgather, neighbor_alltoall]
  single: &single [allgatherv, alltoallv, alltoallw, gatherv, scatterv, reduce_scatter, neighbor_allgatherv, neighbor_alltoallv, neighbor_alltoallw]
  parted: &parted [allgather, allgatherv, alltoall, alltoallv, gather, gatherv, scatter, scatterv, reduce_scatter, reduce_scatter_block]
scenarios:
  # Tiny blocks, far apart on untouched address space.
  displacements:
    kind: collective
    matrix:
      collective: [allgatherv, alltoallv, alltoallw, gatherv, scatterv, neighbor_allgatherv, neighbor_alltoallv, neighbor_alltoallw]
      ranks: 3
      form: *forms
      type: [uint8, int32]
      count: 5
      layout: sparse
      offset: [256Mi-1, 256Mi+1, 512Mi-1, 512Mi+1, 1Gi-1, 1Gi+1, 2Gi-1, 2Gi+1, 4Gi-1, 4Gi+1]
  extents:
    kind: collective
    matrix:
      collective: [bcast, allgather, allgatherv, alltoall, alltoallv, gather, gatherv, scatter, scatterv, neighbor_allgather, neighbor_alltoall]
      ranks: 2
      form: *forms
      type: wide
      count: [1, 2]
      offset: [1Gi-4, 1Gi+4, 2Gi-4, 2Gi+4, 4Gi-4, 4Gi+4]
  block:
    kind: collective
    profile: full
    matrix:
      - {collective: *whole, topology: cycle, form: *forms, type: uint8, op: bxor, count: *edges}
      - {collective: *single, topology: cycle, form: *forms, type: uint8, op: bxor, count: *edges, layout: single}
      - {collective: [gather, scatter, allgather, alltoall, reduce_scatter_block], form: *forms, type: uint8, op: bxor, count: 2Gi-1}
      - {collective: *whole, topology: cycle, form: *forms, type: int32, op: max, bytes: *above}
      - {collective: *single, topology: cycle, form: *forms, type: int32, op: max, bytes: *above, layout: single}
  total:
    kind: collective
    profile: full
    matrix:
      - {collective: *parted, form: *forms, type: uint8, op: bxor, total: [1Gi+1, 2Gi-1, 2Gi+1, 4Gi-1, 4Gi+1]}
      - {collective: *parted, form: *forms, type: int32, op: max, total_bytes: *above}
  # Two of the blocks, as a tree joins them.
  partial_sums:
    kind: collective
    profile: full
    matrix: {collective: [gather, scatter, allgather, reduce_scatter_block], ranks: 4, form: *forms, type: uint8, op: bxor, count: [512Mi+1, 1Gi+1]}
  components:
    kind: collective
    profile: full
    matrix:
      - {collective: [bcast, reduce, allreduce], component: all, form: *forms, type: uint8, op: bxor, count: [1Gi, 1Gi+1, 2Gi-1]}
      - {collective: allgather, component: all, ranks: [2, 3], type: uint8, total: 2Gi-1}
  algorithms:
    kind: collective
    profile: full
    matrix: {collective: bcast, algorithm: all, tuning: [default, radix3], form: *forms, type: int32, bytes: 2Gi+1}
  variants:
    kind: collective
    profile: full
    matrix:
      - {collective: reduce, world: 3, members: reversed, via: dup, root: last, op: max, bytes: 2Gi+1, in_place: true, late: true, repeat: 2}
      - {collective: bcast, transport: [ucx, ofi, ob1, tcp], bytes: 2Gi+1}
      - {collective: bcast, type: contiguous, flat: odd_ranks, bytes: 2Gi+1}
  nodes:
    kind: collective
    profile: full
    matrix: {collective: bcast, ranks: 3, type: int32, bytes: 2Gi+1, nodes: 2, placement: cyclic}
