# MPI on several nodes. Each world with its nodes and placement is a job, so those are never under `pairs`.
format: 1
suite: test_mpi_{collective}
api: mpi
anchors:
  forms: &forms [blocking, nonblocking, persistent]
  types: &types [int32, uint8, float64, double_int, contiguous, vector, struct, padded, lower_bound, negative_bound, absolute]
  layouts: &layouts [packed, gaps, reversed, uneven, empty]
  flats: &flats [none, send, recv, odd_ranks]
scenarios:
  # Libraries have their hierarchies for blocking calls on whole teams, so those get every type.
  nodes:
    kind: collective
    matrix:
      - {collective: all, ranks: 4, nodes: 2, placement: cyclic}
      - {collective: &usual [allgather, allgatherv, allreduce, alltoall, barrier, bcast, gather, gatherv, reduce, reduce_scatter, scan, scatter, scatterv], ranks: 4, nodes: 2}
    pairs:
      - topology: [line, dist_graph]
        root: [0, 1, last]
        type: *types
        op: [sum, minloc, user_sum, user_compose]
        count: [1, 0, 257]
        in_place: [false, true]
        layout: *layouts
        flat: *flats
  # Blocks of several segments.
  node_pipelines:
    kind: collective
    matrix: {collective: *usual, ranks: 4, nodes: 2, count: 20011}
    pairs: {root: [0, last], type: [int32, contiguous], op: [sum, user_compose], in_place: [false, true], flat: *flats}
  # The ranks of a node lie anywhere in the team, and any may be the root. Later calls may take another algorithm.
  node_orders:
    kind: collective
    matrix:
      - {collective: *usual, ranks: 4, nodes: 2, members: [reversed, shuffled, strided], root: [0, 1, 2, 3], count: 3, repeat: 8}
      - {collective: *usual, ranks: 6, nodes: 3, members: [reversed, shuffled, strided], root: [0, 1, 2, 3, 4, 5], count: 3}
  node_teams:
    kind: collective
    matrix:
      - {collective: all, world: 6, nodes: 3, placement: uneven}
      - {collective: all, world: 6, nodes: 4, placement: cyclic}
    pairs:
      - ranks: [3, 4, 6]
        members: [first, last, shuffled, strided]
        via: [default, inter]
        topology: [ring, graph]
        root: [0, 1, last]
        form: *forms
        type: [int32, float64, vector]
        op: [sum, user_compose]
        count: [1, 257, 1500]
        in_place: [false, true]
        layout: [packed, uneven]
        in_flight: [1, 3]
  node_types:
    kind: collective
    profile: full
    matrix:
      - {collective: *usual, ranks: 6, nodes: 3, placement: [cyclic, uneven]}
    pairs:
      - root: [0, 1, last]
        type: *types
        op: [sum, minloc, user_sum, user_compose]
        count: [1, 257, 7001]
        in_place: [false, true]
        layout: [packed, gaps, empty]
        flat: *flats
  node_sizes:
    kind: collective
    profile: full
    matrix:
      - {collective: all, world: 8, nodes: [2, 4]}
      - {collective: all, world: 9, nodes: 4, placement: uneven}
    pairs:
      - ranks: [2, 4, 6, 8, 9]
        members: [first, reversed, shuffled]
        root: [0, 1, last]
        form: *forms
        type: [int32, float64]
        op: [sum, max, user_compose]
        count: [1, 2, 513, 9001]
        in_place: [false, true]
        layout: [packed, gaps, empty]
  node_sweep:
    kind: collective
    profile: full
    matrix:
      - {collective: all, world: 6, nodes: 2, placement: [block, cyclic], algorithm: hierarchical, tuning: &tunings [default, radix2, radix3, few_fragments, many_fragments]}
      - {collective: all, world: 6, nodes: 3, placement: uneven, algorithm: hierarchical, tuning: *tunings}
      - {collective: all, world: 6, nodes: 2, placement: [block, cyclic], component: hierarchical}
    pairs:
      - ranks: [6, 4, 5]
        root: [0, 1, last]
        form: *forms
        type: [int32, uint8, float64, contiguous, vector, padded, lower_bound, negative_bound]
        op: [sum, max, user_sum, user_compose]
        count: [1, 0, 7, 1000, 12007]
        in_place: [false, true]
        layout: [packed, uneven]
        flat: *flats
  # The keys that meet the nodes in no other scenario.
  node_crossed:
    kind: collective
    profile: full
    matrix:
      - {collective: all, world: 4, nodes: 2, placement: cyclic, transport: [default, ucx, ofi, tcp], layout: [packed, gaps]}
      - {collective: [allgatherv, alltoallv, gatherv, scatterv], world: 4, nodes: 2, placement: cyclic, layout: sparse, offset: 2Gi-1}
      - {collective: [bcast, allreduce, allgather, gatherv], world: 4, nodes: 2, placement: cyclic, width: 64}
    pairs:
      - ranks: [3, 4]
        root: [0, last]
        form: *forms
        type: [int32, float64]
        count: [33, 20011]
        data: [seeded, cancel, subnormal]
        src: [host, read_only, page_end]
        dst: [host, heap]
        late: [false, true]
