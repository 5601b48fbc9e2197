# One suite for each collective of ucc.h. A key that does not apply to a collective is left out of its cases.
# To add a value under `pairs`, append a further entry to the list: the existing cases then keep their names.
format: 1
suite: test_{collective}
api: ucc
aliases:
  - test_{collective}_0
  - test_{collective}_1
  - test_{collective}_2
  - test_{collective}_3
  - test_{collective}_host
  - test_{collective}_alg
anchors:
  types: &types [int32, int8, int16, int64, int128, uint8, uint16, uint32, uint64, uint128, float16, bfloat16, float32,
    float64, float128, float32_complex, float64_complex, float128_complex]
  computed: &computed [int32, int8, int16, int64, uint8, uint16, uint32, uint64, bfloat16, float32, float64, float128,
    float32_complex, float64_complex, float128_complex]
  ops: &ops [sum, prod, max, min, land, lor, lxor, band, bor, bxor, avg]
  layouts: &layouts [packed, gaps, reversed, uneven, empty]
  reductions: &reductions [allreduce, reduce, reduce_scatter, reduce_scatterv]
  movements: &movements [allgather, allgatherv, alltoall, alltoallv, bcast, gather, gatherv, scatterv]
scenarios:
  basic:
    kind: collective
    matrix:
      - collective: all
        job: [process, threads]
        ranks: [1, 2, 3, 5, 8]
        root: [0, last]
        form: [blocking, persistent]
        count: [0, 1, 1023]
        in_place: [false, true]
        layout: *layouts
      - {collective: *reductions, job: [process, threads], ranks: [2, 3, 5, 8], type: *computed, op: *ops, count: [1, 131]}
      - {collective: *movements, job: [process, threads], ranks: [1, 2, 3, 5, 8], type: *types, count: [1, 131]}
      - {collective: *reductions, ranks: [1, 2, 3], type: [int32, float64], bytes: [1Mi+1, 5Mi+1], in_place: [false, true]}
      - {collective: *movements, ranks: [1, 2, 3], type: [int32, uint8], bytes: [1Mi+1, 5Mi+1], layout: [packed, gaps]}
      - {collective: allreduce, ranks: [2, 3, 4, 5, 7, 8, 11, 16], type: [float32, float64], count: [1, 100, 5000], data: cancel, in_place: [false, true]}
  mixed:
    kind: collective
    matrix:
      - {collective: all, ranks: [2, 3, 4, 7, 11, 16]}
      - {collective: all, job: threads, ranks: [3, 8, 11]}
    pairs:
      - root: [0, 1, last]
        form: [blocking, nonblocking, persistent]
        type: [int32, uint8, float32, float64, int16, uint64]
        op: [sum, max, prod, bxor, avg]
        count: [1, 0, 2, 15, 17, 257, 4099]
        in_place: [false, true]
        layout: *layouts
        width: [32, 64]
        in_flight: [1, 3]
  subteams:
    kind: collective
    profile: full
    matrix: {collective: all, job: [process, threads], world: [13, 32]}
    pairs:
      - ranks: [2, 4, 6, 9, 12, 13, 27, 32]
        members: [first, last, reversed, shuffled, strided]
        via: [default, ep_map]
        root: [0, 1, last]
        form: [blocking, persistent]
        type: [int32, uint8, float64]
        op: [sum, max]
        count: [1, 3, 130, 2050]
        in_place: [false, true]
        layout: *layouts
        late: [false, true]
        tagged: [false, true]
  sweep:
    kind: collective
    profile: full
    matrix:
      collective: all
      world: 9
      algorithm: all
      tuning: [default, radix2, radix3, radix7, few_fragments, many_fragments]
    pairs:
      - ranks: [2, 3, 4, 5, 6, 7, 8, 9]
        members: [first, reversed]
        root: [0, 1, last]
        form: [blocking, persistent]
        type: [int32, uint8, float64, float32_complex, contiguous]
        op: [sum, max, avg, user_sum]
        count: [1, 0, 2, 3, 7, 16, 33, 1000, 4099, 30011]
        in_place: [false, true]
        layout: *layouts
        width: [32, 64]
        data: [seeded, cancel]
        in_flight: [1, 3]
        late: [false, true]
  # The keys that meet in no other scenario.
  crossed:
    kind: collective
    profile: full
    matrix:
      - {collective: all, job: [process, threads], world: 4, layout: [packed, gaps]}
      - {collective: &displaced [allgatherv, alltoallv, gatherv, scatterv], job: [process, threads], world: 4, layout: sparse, offset: 2Gi+1}
      - {collective: all, world: 4, algorithm: all, tuning: [default, radix3]}
      - {collective: *displaced, world: 4, algorithm: all, tuning: [default, radix3], layout: sparse, offset: 2Gi+1}
      - {collective: bcast, job: threads, world: 4, algorithm: all, tuning: radix3}
    pairs:
      - ranks: [2, 3, 4]
        members: [first, reversed]
        via: [default, ep_map]
        root: [0, last]
        form: [blocking, persistent]
        type: [int32, float64]
        op: [sum, max]
        count: [33, 4099]
        in_place: [false, true]
        width: [32, 64]
        data: [seeded, subnormal]
        src: [host, heap]
        dst: [host, heap]
        in_flight: [1, 3]
        repeat: [1, 4]
        late: [false, true]
        tagged: [false, true]
        callback: [false, true]
