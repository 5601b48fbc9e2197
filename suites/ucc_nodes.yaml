# UCC on several nodes, with cl/hier. Each world with its nodes and placement is a job, so those are never under `pairs`.
format: 1
suite: test_{collective}
api: ucc
anchors:
  layouts: &layouts [packed, gaps, reversed, uneven, empty]
scenarios:
  nodes:
    kind: collective
    matrix:
      - {collective: all, ranks: 4, nodes: 2, placement: [block, cyclic]}
      - {collective: all, ranks: 6, nodes: 3, placement: uneven}
    pairs:
      - root: [0, 1, last]
        form: [blocking, nonblocking, persistent]
        type: [int32, uint8, int64, float32, float64, float32_complex, contiguous]
        op: [sum, max, prod, bxor, avg, user_sum]
        count: [1, 0, 2, 17, 257, 4099, 20011]
        in_place: [false, true]
        layout: *layouts
        width: [32, 64]
        in_flight: [1, 3]
  node_teams:
    kind: collective
    matrix:
      - {collective: all, world: 6, nodes: 3, placement: uneven}
      - {collective: all, world: 6, nodes: 4, placement: cyclic}
    pairs:
      - ranks: [2, 3, 4, 5, 6]
        members: [first, last, reversed, shuffled, strided]
        via: [default, ep_map]
        root: [0, 1, last]
        form: [blocking, persistent]
        type: [int32, float64]
        op: [sum, max]
        count: [1, 257, 4099]
        in_place: [false, true]
        layout: [packed, gaps, uneven]
  node_sizes:
    kind: collective
    profile: full
    matrix:
      - {collective: all, world: 12, nodes: [2, 3, 4], placement: [block, cyclic, uneven]}
    pairs:
      - ranks: [4, 6, 8, 11, 12]
        members: [first, reversed, shuffled]
        root: [0, 1, last]
        form: [blocking, persistent]
        type: [int32, float64]
        op: [sum, avg]
        count: [1, 3, 130, 70001]
        in_place: [false, true]
        layout: *layouts
  node_sweep:
    kind: collective
    profile: full
    matrix:
      - {collective: all, world: 6, nodes: [2, 3], algorithm: hierarchical, tuning: &tunings [default, few_fragments, many_fragments]}
      - {collective: all, world: 6, nodes: 2, placement: cyclic, algorithm: hierarchical, tuning: *tunings}
      - {collective: all, world: 6, nodes: 3, placement: uneven, algorithm: hierarchical, tuning: *tunings}
    pairs:
      - ranks: [6, 4, 5]
        root: [0, 1, last]
        form: [blocking, persistent]
        type: [int32, uint8, float64]
        op: [sum, max, avg]
        count: [1, 0, 6, 33, 1200, 30012]
        in_place: [false, true]
        layout: *layouts
        width: [32, 64]
        in_flight: [1, 3]
  # The keys that meet the nodes in no other scenario.
  node_crossed:
    kind: collective
    profile: full
    matrix:
      - {collective: all, world: 4, nodes: 2, placement: cyclic, layout: [packed, gaps]}
      - {collective: [allgatherv, alltoallv, gatherv, scatterv], world: 4, nodes: 2, placement: cyclic, layout: sparse, offset: 2Gi+1}
    pairs:
      - ranks: [3, 4]
        root: [0, last]
        type: [int32, float64]
        count: [33, 4099]
        data: [seeded, cancel, subnormal]
        src: [host, read_only, page_end]
        dst: [host, heap]
        repeat: [1, 4]
        late: [false, true]
        tagged: [false, true]
        callback: [false, true]
