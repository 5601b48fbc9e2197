# One suite for each MPI collective. A key that does not apply to a collective is left out of its cases.
# To add a value under `pairs`, append a further entry to the list: the existing cases then keep their names.
format: 1
suite: test_mpi_{collective}
api: mpi
anchors:
  predefined: &predefined [int32, int8, int16, int64, uint8, uint16, uint32, uint64, float32, float64, float128,
    float32_complex, float64_complex, float128_complex, signed_char, unsigned_char, short, unsigned_short, int, unsigned,
    long, unsigned_long, long_long, unsigned_long_long, byte, bool, aint, offset, count, two_int, float_int, double_int,
    long_int, short_int]
  ops: &ops [sum, prod, max, min, land, lor, lxor, band, bor, bxor, maxloc, minloc]
  types: &types [int32, uint8, float64, double_int, contiguous, vector, indexed, struct, padded, lower_bound, negative_bound, absolute]
  forms: &forms [blocking, nonblocking, persistent]
  layouts: &layouts [packed, gaps, reversed, uneven, empty]
  topologies: &topologies [line, ring, grid, torus, graph, dist_graph]
scenarios:
  basic:
    kind: collective
    matrix:
      - collective: all
        ranks: [1, 2, 3, 4]
        topology: [line, dist_graph]
        root: [0, last]
        form: *forms
        count: [0, 1, 4099]
        in_place: [false, true]
        layout: *layouts
      - {collective: [allreduce, reduce, reduce_scatter, reduce_scatter_block, scan, exscan], ranks: [2, 3], type: *predefined, op: *ops, count: 131}
      - {collective: allreduce, ranks: 2, form: *forms, type: *predefined, op: *ops, count: [1, 17]}
      - {collective: [bcast, allgather, alltoall], ranks: 3, type: *predefined, count: 131}
      - {collective: all, ranks: [2, 3], form: [blocking, nonblocking], bytes: 1Mi+1, in_place: [false, true]}
      - {collective: allreduce, ranks: [2, 3, 4], form: *forms, type: [float32, float64], count: [1, 100, 5000], data: cancel}
      # Libraries change their algorithm once a communicator is warm.
      - {collective: all, ranks: [2, 4], via: dup, root: [0, last], count: [3, 3000], repeat: 24}
  mixed:
    kind: collective
    matrix: {collective: all, world: 7, ranks: [1, 2, 4, 7]}
    pairs:
      - topology: *topologies
        root: [0, 1, last]
        form: *forms
        type: *types
        op: [sum, max, minloc, user_sum, user_compose]
        count: [1, 0, 4, 17, 257, 4099]
        in_place: [false, true]
        layout: *layouts
        flat: [none, send, recv, odd_ranks]
        in_flight: [1, 3]
  # Sizes on both sides of the eager limits. Each transport is a job of its own, which proves that it is used.
  transports:
    kind: collective
    matrix: {collective: all, world: 4, ranks: [2, 3, 4], transport: [ucx, ofi, ob1, tcp]}
    pairs:
      - topology: [line, dist_graph]
        root: [0, last]
        form: *forms
        type: [int32, float64, vector, padded]
        op: [sum, user_compose]
        count: [1, 0, 257, 4099, 20011]
        in_place: [false, true]
        layout: [packed, gaps, uneven]
  more_types:
    kind: collective
    matrix:
      - {collective: all, ranks: 3, form: *forms, type: [nested, subarray, with_empty], op: user_compose, count: [1, 1023], flat: [none, odd_ranks]}
      - collective: [allreduce, reduce_scatter, scan, bcast]
        form: [blocking, nonblocking]
        type: [f_integer, f_integer1, f_integer2, f_integer4, f_integer8, f_real, f_real4, f_real8, f_double_precision, f_complex, f_double_complex, f_two_integer]
        op: *ops
        count: 131
      # Gaps that are far longer than the data, on a communicator that is warm.
      - {collective: all, via: dup, type: wide, op: user_sum, count: 2, offset: [64Ki, 4Mi], repeat: 12}
  subnormal:
    kind: collective
    matrix:
      - {collective: [allreduce, reduce, reduce_scatter, reduce_scatter_block, scan, exscan], form: *forms, type: [float32, float64], op: [sum, max], count: 131, data: subnormal}
      - {collective: [reduce, reduce_scatter], root: last, type: float64, count: 131, layout: uneven, data: subnormal}
  # A read past the source, or a write to it that is undone, shows only where the memory forbids it.
  sources:
    kind: collective
    matrix:
      collective: [allgather, allgatherv, allreduce, alltoall, alltoallv, alltoallw, bcast, exscan, gather, gatherv,
        neighbor_allgather, neighbor_allgatherv, neighbor_alltoall, neighbor_alltoallv, neighbor_alltoallw, reduce,
        reduce_scatter, reduce_scatter_block, scan, scatter, scatterv]
      ranks: 3
      form: *forms
      count: [3, 4099]
      src: [read_only, page_end]
  large_count_calls:
    kind: collective
    matrix: {collective: all, ranks: 3, form: *forms, type: [int32, padded], op: [sum, user_compose], count: [1, 1023], layout: [packed, gaps], width: 64}
  memory:
    kind: collective
    profile: full
    matrix: {collective: all, world: 7, form: *forms}
    pairs:
      - ranks: [2, 3, 5]
        root: [0, last]
        type: [int32, uint8, float64, vector]
        op: [sum, max, user_sum]
        count: [1, 33, 1023, 70001]
        src: [host, heap, shared, file, misaligned, read_only, page_end]
        dst: [host, heap, shared, file, misaligned, page_end]
  sizes:
    kind: collective
    profile: full
    matrix: {collective: all, world: 16, form: *forms}
    pairs:
      - ranks: [2, 3, 5, 6, 8, 9, 12, 16]
        members: [first, shuffled]
        via: [default, inter]
        topology: *topologies
        root: [0, 1, last]
        type: *types
        op: [sum, maxloc, user_sum, user_compose]
        count: [1, 0, 2, 7, 64, 513, 2049, 12289]
        in_place: [false, true]
        layout: *layouts
        flat: [none, send, recv, odd_ranks]
        late: [false, true]
  # Apart from `sizes`, since a library without these calls skips whole rows, and the other pairs in them.
  large_count_variants:
    kind: collective
    profile: full
    matrix: {collective: all, world: 7, ranks: 5, form: *forms, width: 64}
    pairs:
      - via: [default, inter]
        root: [0, last]
        type: [int32, vector]
        op: [max, user_sum]
        count: [1, 0, 2049]
        in_place: [false, true]
        layout: *layouts
  # Derived types on the algorithms that a library turns to once a communicator is warm.
  warm:
    kind: collective
    profile: full
    matrix: {collective: [bcast, reduce, allreduce], ranks: [2, 3], type: [vector, padded, lower_bound, negative_bound], op: user_sum, count: [3, 4099], in_place: [false, true], repeat: 8}
  sweep:
    kind: collective
    profile: full
    matrix:
      - {collective: all, world: 6, algorithm: all, tuning: [default, radix2, radix3, radix7, few_fragments, many_fragments]}
      - {collective: all, world: 6, component: all, tuning: [default, few_fragments, many_fragments]}
    pairs:
      - ranks: [2, 1, 3, 4, 5, 6]
        via: [default, inter]
        topology: [line, grid, graph, dist_graph]
        root: [0, 1, last]
        form: *forms
        type: [int32, uint8, float64, contiguous, vector, padded, lower_bound, negative_bound]
        op: [sum, max, user_sum, user_compose]
        count: [1, 0, 2, 7, 33, 1000, 30011]
        in_place: [false, true]
        layout: *layouts
        flat: [none, send, recv, odd_ranks]
        in_flight: [1, 3]
  # The keys that meet in no other scenario.
  crossed:
    kind: collective
    profile: full
    matrix:
      - {collective: all, world: 4, transport: [default, tcp, ofi], layout: [packed, gaps]}
      - {collective: &displaced [allgatherv, alltoallv, gatherv, scatterv, neighbor_allgatherv], world: 4, transport: [default, tcp, ofi], layout: sparse, offset: 2Gi-1}
      - {collective: all, world: 4, algorithm: all}
      - {collective: *displaced, world: 4, algorithm: all, tuning: [default, radix3], layout: sparse, offset: 2Gi-1}
      - {collective: [bcast, allreduce], world: 4, algorithm: all, tuning: radix3, transport: [default, tcp, ofi]}
      - {collective: [allreduce, gatherv], world: 4, transport: [default, tcp, ofi], width: 64}
      - {collective: bcast, world: 4, algorithm: all, tuning: radix3, width: 64}
    pairs:
      - ranks: [2, 3, 4]
        members: [first, reversed]
        via: [default, dup]
        topology: [line, graph]
        root: [0, last]
        form: *forms
        type: [int32, float64, contiguous]
        op: [sum, max]
        count: [33, 4099]
        in_place: [false, true]
        flat: [none, send]
        data: [seeded, subnormal]
        src: [host, heap]
        dst: [host, heap]
        in_flight: [1, 3]
        repeat: [1, 4]
        late: [false, true]
